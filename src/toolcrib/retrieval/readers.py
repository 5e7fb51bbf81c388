"""The text of each kind of document."""

import csv
import io
import json
import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from toolcrib.retrieval.chunks import Chunk, Syntax, split
from toolcrib.spec import CribError, Problem
from toolcrib.system.files import SIZE_LIMIT, decode, read_bytes

NOT_TEXT = "is not a kind of document that can be read"
"""Said of a picture or an archive, which a folder of documents may well hold."""

_SAMPLE = 8000
_MARKDOWN = {".md", ".markdown", ".mdx", ".qmd", ".rmd"}
_PROSE = {".txt", ".text", ".rst"}


class Part(NamedTuple):
    """A whole document, or as much of it as has one place: a page, a row."""

    text: str
    syntax: Syntax = "plain"
    line: int | None = None
    """Where it starts, if the document has lines."""
    page: int | None = None


def read_file(path: Path) -> list[Part]:
    if not _promises_text(path.suffix.lower()):
        with suppress(OSError), open(path, "rb") as file:  # A film is not read whole to learn that it is one.
            _refuse_binary(file.read(_SAMPLE), path)
    return read(read_bytes(path), path)


def read(data: bytes, path: Path) -> list[Part]:
    """A document's text. Its kind is told by the suffix of `path`."""
    suffix = path.suffix.lower()
    if suffix in _READERS:
        try:
            return list(_READERS[suffix](data, path))
        except CribError:
            raise
        except Exception as error:  # A damaged file can make a parser raise anything.
            raise CribError(Problem(f"cannot be read as {suffix[1:].upper()}: {error}", path)) from None
    if not _promises_text(suffix):
        _refuse_binary(data, path)
    syntax: Syntax = "markdown" if suffix in _MARKDOWN else "prose" if suffix in _PROSE or not suffix else "plain"
    return [Part(decode(data, path), syntax, 1)]


def _promises_text(suffix: str) -> bool:
    return suffix in _MARKDOWN or suffix in _PROSE or suffix in _READERS


def _refuse_binary(data: bytes, path: Path) -> None:
    if b"\0" in data[:_SAMPLE]:
        kinds = "Text, Markdown, source code, HTML, PDF, DOCX, CSV and notebooks can be searched."
        raise CribError(Problem(NOT_TEXT, path, fix=kinds))


def passages(parts: list[Part]) -> Iterator[Chunk]:
    for part in parts:
        for text, heading, line, _ in split(part.text, part.syntax):
            yield Chunk(_whole(text), _whole(heading), part.line and line and part.line + line - 1, part.page)


def full_text(parts: list[Part]) -> str:
    return _whole("\n\n".join(part.text for part in parts))


def _whole(text: str) -> str:
    """PDFs and JSON can hold half a surrogate pair, which nothing can store or print."""
    return text.encode(errors="replace").decode()


def _markdown(html: str, path: Path) -> Part:
    from html_to_markdown import ConversionOptions, PreprocessingOptions, convert

    options = ConversionOptions(
        compact_tables=True,
        hidden_content="reachable",
        # Its own tidying drops forms and headers, which hold the title or the whole page on some sites.
        preprocessing=PreprocessingOptions(enabled=False),
        exclude_selectors=["nav", "[role=navigation]", "svg"],
        strip_tags=["a", "blockquote"],  # Addresses and quotation marks would crowd out the text.
        skip_images=True,
    )
    result = convert(html, options)
    if result.warnings:
        raise CribError(Problem(f"cannot be read whole: {result.warnings[0].message}", path))
    text = result.content or ""
    text = text.partition("\n---\n")[2].lstrip() if re.match(r"---\n\S", text) else text  # The <meta> tags.
    title = result.metadata.document.title
    return Part(f"# {title}\n\n{text}" if title and not text.startswith("# ") else text, "markdown")


def _html(data: bytes, path: Path) -> Iterator[Part]:
    from w3lib.encoding import html_to_unicode

    yield _markdown(html_to_unicode(None, data)[1], path)


def _docx(data: bytes, path: Path) -> Iterator[Part]:
    import zipfile

    import mammoth

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(entry.file_size for entry in archive.infolist() if ".xml" in entry.filename) > SIZE_LIMIT:
            raise CribError(Problem(f"unpacks to more than the limit of {SIZE_LIMIT >> 20} MB", path))
    no_images = mammoth.images.img_element(lambda image: {})
    converted = mammoth.convert_to_html(io.BytesIO(data), convert_image=no_images, style_map="p.Title => h1:fresh")
    yield _markdown(converted.value, path)


def _pdf(data: bytes, path: Path) -> Iterator[Part]:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # It reports every blemish that it reads past.
    pages = [page.extract_text() for page in pypdf.PdfReader(io.BytesIO(data)).pages]
    if not any(map(str.strip, pages)):
        raise CribError(Problem("holds no text", path, fix="If it is a scan, run OCR on it first."))
    return (Part(text, page=number) for number, text in enumerate(pages, 1))


def _notebook(data: bytes, path: Path) -> Iterator[Part]:
    blocks = []
    for cell in json.loads(decode(data, path))["cells"]:
        source = "".join(cell["source"])
        blocks.append(source if cell["cell_type"] == "markdown" else f"````\n{source}\n````")
        for output in cell.get("outputs", []):
            if shown := output.get("text") or output.get("data", {}).get("text/plain"):
                blocks.append(f"````\n{''.join(shown).rstrip()}\n````")
    yield Part("\n\n".join(blocks), "markdown")


def _table(data: bytes, path: Path) -> Iterator[Part]:
    """A passage for each row, with each value beside its column's name."""
    text = decode(data, path)
    csv.field_size_limit(SIZE_LIMIT)

    def shape(delimiter: str) -> tuple[int, int, str]:
        """How many rows have the commonest number of columns, and that number."""
        widths = Counter(map(len, csv.reader(io.StringIO(text[:_SAMPLE], newline=""), delimiter=delimiter)))
        return max(((rows, width, delimiter) for width, rows in widths.items() if width > 1), default=(0, 1, "\t"))

    _, width, delimiter = max(map(shape, "\t;,"), key=lambda found: found[0])
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    names: list[str] = []
    line = 1
    for row in rows:
        cells = [cell.strip() for cell in row]
        named = (f"{names[n]}: {cell}" if n < len(names) and names[n] else cell for n, cell in enumerate(cells) if cell)
        yield Part(" ".join(" | ".join(named).split()), line=line)
        if not names and len(cells) >= width and sum(map(bool, cells)) > width / 2:  # Not a title above the header.
            names = [cell[:100] for cell in cells]
        line = rows.line_num + 1


_READERS: dict[str, Callable[[bytes, Path], Iterator[Part]]] = {
    ".html": _html,
    ".htm": _html,
    ".xhtml": _html,
    ".docx": _docx,
    ".pdf": _pdf,
    ".ipynb": _notebook,
    ".csv": _table,
    ".tsv": _table,
}
