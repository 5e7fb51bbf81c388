"""Turning a fetched page into what a model can read."""

import html
import io
import re

from _http import Reply
from _service import ServiceError
from w3lib.encoding import html_to_unicode

_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_TITLE = re.compile(r"<title>([^<]{1,500})</title>", re.IGNORECASE)


def readable(reply: Reply) -> str | bytes:
    """HTML as Markdown, a PDF as its text, and other text or an image as it is."""
    content_type = reply.headers.get("content-type", "")
    kind = content_type.partition(";")[0].strip().lower()
    if kind in _IMAGES:
        return reply.body
    if reply.body.startswith(b"%PDF-"):
        text = _pdf_text(reply.body)
    else:
        text = html_to_unicode(content_type, reply.body)[1]
        if kind in ("text/html", "application/xhtml+xml"):
            text = _markdown(text, str(reply.url))
        elif "\0" in text:
            raise ServiceError(f"That is not a page but {len(reply.body):,} bytes of {kind or 'binary data'}.")
    return text if text.strip() else "The page has no text. It may be a scan, or need JavaScript to show any."


def _markdown(page: str, url: str) -> str:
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


def _pdf_text(data: bytes) -> str:
    from pypdf import PdfReader

    try:
        return "\n\n".join(page.extract_text() for page in PdfReader(io.BytesIO(data)).pages)
    except Exception as error:  # A damaged file raises all kinds.
        raise ServiceError(f"The PDF cannot be read: {error}") from None
