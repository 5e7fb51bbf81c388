"""Text from models and tools, made safe to put before a person."""

import re

_SUSPECT = re.compile(r"[^\x20-\x7e]")


def visible(text: str, keep: str = "\n\t") -> str:
    """The text with control, direction and other unprintable characters spelled out as escapes."""
    return _SUSPECT.sub(lambda c: c[0] if c[0] in keep or c[0].isprintable() else ascii(c[0])[1:-1], text)
