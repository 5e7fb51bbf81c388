"""The text of each kind of document."""

import csv
import io
import json
import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, repeat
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
_UNSUPPORTED = {".doc", ".odt", ".pages", ".epub", ".xls", ".xlsx", ".ods", ".numbers", ".ppt", ".pptx", ".odp"}
"""Unlike pictures, whoever keeps these in a folder of documents expects them to be searched."""
# An inlined picture would make hundreds of passages, and a terminal's colour code sticks to the word after it.
_NOISE = re.compile(r";base64,[A-Za-z0-9+/=]{100,}|\x1b\[[0-9;]*+m")
_PERMALINK = re.compile(r"<a\s[^<>]*+>[#¶§]</a>")


class Part(NamedTuple):
    """A whole document, or as much of it as has one place: a page, a row."""

    text: str
    syntax: Syntax = "plain"
    line: int | None = None
    """Where it starts, if the document has lines."""
    page: int | None = None


def read_file(path: Path) -> list[Part]:
    if not _is_known(path.suffix.lower()):
        with suppress(OSError), open(path, "rb") as file:  # A film is not read whole to learn that it is one.
            _refuse_binary(file.read(_SAMPLE), path)
    return read(read_bytes(path), path)


def read(data: bytes, path: Path) -> list[Part]:
    """A document's text. Its kind is told by the suffix of `path`."""
    suffix = path.suffix.lower()
    if suffix in _UNSUPPORTED:
        fix = "Save it as PDF, DOCX or CSV, or name it in an .ignore file."
        raise CribError(Problem(f"is not searched, since {suffix} files cannot be read", path, fix=fix))
    if suffix in _READERS:
        try:
            return list(_READERS[suffix](data, path))
        except CribError:
            raise
        except Exception as error:  # A damaged file can make a parser raise anything.
            reason = f"it has no {error}" if isinstance(error, KeyError) else error
            raise CribError(Problem(f"cannot be read as {suffix[1:].upper()}: {reason}", path)) from None
    if not _is_known(suffix):
        _refuse_binary(data, path)
    syntax: Syntax = "markdown" if suffix in _MARKDOWN else "prose" if suffix in _PROSE or not suffix else "plain"
    return [Part(decode(data, path), syntax, 1)]


def _is_known(suffix: str) -> bool:
    return any(suffix in kinds for kinds in (_MARKDOWN, _PROSE, _UNSUPPORTED, _READERS))


def _refuse_binary(data: bytes, path: Path) -> None:
    if b"\0" in data[:_SAMPLE]:
        kinds = "Text, Markdown, source code, HTML, PDF, DOCX, CSV and notebooks can be searched."
        raise CribError(Problem(NOT_TEXT, path, fix=kinds))


def passages(parts: list[Part]) -> Iterator[Chunk]:
    for part in parts:
        for text, heading, line, _ in split(_NOISE.sub("", part.text), part.syntax):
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
    result = convert(_PERMALINK.sub("", html), options)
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
    try:
        pages = [page.extract_text() for page in pypdf.PdfReader(io.BytesIO(data)).pages]
    except pypdf.errors.FileNotDecryptedError:
        raise CribError(Problem("needs a password", path, fix="Save a copy that has none.")) from None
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
    delimiter, width = _layout(text[:_SAMPLE])
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    names: list[str] = []
    line = 1
    for row in rows:
        if any(cells := [cell.strip() for cell in row]):
            pairs = zip(chain(names, repeat("")), cells, strict=False)
            named = (f"{name}: {cell}" if name else cell for name, cell in pairs if cell)
            yield Part(" ".join(" | ".join(named).split()), line=line)
            # A title above the header fills few cells. The header's first is blank above a column of row numbers.
            if not names and len(cells) >= width and 1 + sum(map(bool, cells[1:])) > width / 2:
                names = [cell[:100] for cell in cells]
        line = rows.line_num + 1


def _layout(sample: str) -> tuple[str, int]:
    """The delimiter that gives the most rows of one width, and that width, less the columns that are empty."""
    most, layout = 0, ("\t", 1)
    for delimiter in "\t;,":
        rows = [row for row in csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter) if len(row) > 1]
        count, width = max(((count, width) for width, count in Counter(map(len, rows)).items()), default=(0, 0))
        if count > most:
            used = {column for row in rows for column, cell in enumerate(row) if cell.strip()}
            most, layout = count, (delimiter, min(width, len(used)))
    return layout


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
