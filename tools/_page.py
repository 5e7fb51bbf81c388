"""Turning a fetched page into what a model can read."""

import subprocess
import sys
from pathlib import Path

from _http import Reply, gist
from _service import ServiceError
from w3lib.encoding import html_to_unicode

_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")


def readable(reply: Reply) -> str | bytes:
    """HTML as Markdown, a PDF as its text, and other text or an image as it is."""
    content_type = reply.headers.get("content-type", "")
    kind = content_type.partition(";")[0].strip().lower()
    if kind in _IMAGES:
        return reply.body
    if reply.body.startswith(b"%PDF-"):
        text = _converted("pdf", reply.body, reply)
    else:
        text = html_to_unicode(content_type, reply.body)[1]
        if kind in ("text/html", "application/xhtml+xml"):
            text = _converted("html", text.encode(), reply)
        elif "\0" in text:
            raise ServiceError(f"That is not a page but {len(reply.body):,} bytes of {kind or 'binary data'}.")
    return text if text.strip() else "The page has no text. It may be a scan, or need JavaScript to show any."


def _converted(kind: str, data: bytes, reply: Reply) -> str:
    command = [sys.executable, "-P", str(Path(__file__).with_name("_convert.py")), kind, str(reply.url)]
    try:
        done = subprocess.run(command, input=data, capture_output=True, timeout=60)
    except subprocess.TimeoutExpired:
        raise ServiceError(f"The {kind.upper()} cannot be read: it takes more than a minute.") from None
    if done.returncode:
        last_words = gist(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
        starved = done.returncode < 0 or "MemoryError" in last_words
        raise ServiceError(
            f"The {kind.upper()} cannot be read: {'it takes too much memory.' if starved else last_words}"
        )
    return done.stdout.decode()
