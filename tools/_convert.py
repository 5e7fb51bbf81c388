"""`python _convert.py html|pdf URL` turns its input into text.

It is a process of its own so that its memory can be limited: a page of one megabyte can be built to convert into ten
thousand, with a long <base> and many links, or with wide cells in a long table.
"""

import html
import io
import re
import resource
import sys
from contextlib import suppress

MEMORY_LIMIT = 1 << 30
_TITLE = re.compile(r"<title>([^<]{1,500})</title>", re.IGNORECASE)


def markdown(page: str, url: str) -> str:
    from html_to_markdown import ConversionOptions, PreprocessingOptions, convert

    options = ConversionOptions(
        base_url=url,
        compact_tables=True,
        extract_metadata=False,
        exclude_selectors=["nav", "[role=navigation]", "svg"],
        hidden_content="reachable",
        inline_data_media="alt_text_only",
        # The library's own cleaning drops <header> and <form>, which often hold the headline or the whole page.
        preprocessing=PreprocessingOptions(enabled=False),
    )
    result = convert(page, options)
    text = (result.content or "").strip()
    if text and not text.startswith("# ") and (title := _TITLE.search(page)):
        text = f"# {' '.join(html.unescape(title[1]).split())}\n\n{text}"
    return "\n\n".join([text, *(f"[{warning.message}]" for warning in result.warnings[:1])])


def pdf_text(data: bytes) -> str:
    from pypdf import PdfReader

    return "\n\n".join(page.extract_text() for page in PdfReader(io.BytesIO(data)).pages)


if __name__ == "__main__":
    with suppress(ValueError):  # A lower limit is in force, or the system has none to set.
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    (kind, url), data = sys.argv[1:], sys.stdin.buffer.read()
    text = pdf_text(data) if kind == "pdf" else markdown(data.decode(), url)
    sys.stdout.buffer.write(text.encode(errors="replace"))
