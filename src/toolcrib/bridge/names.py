"""What a server's tools are called here."""

import re

from toolcrib.system.files import digest

_LONGEST = 64
_REFUSED = re.compile(r"[^a-z0-9_]")


def name_for(server: str, tool: str, *, prefix: bool, taken: set[str]) -> str:
    """llm-functions' name, if every provider takes it and no earlier tool has it. Else the nearest that will do."""
    prefixed = _portable(f"{server}_{tool}")
    for name in (prefixed if prefix else _portable(tool), prefixed):
        if len(name) <= _LONGEST and name not in taken:
            return name
    # A digest, unlike a count, stays the same as other tools come and go.
    return f"{prefixed[: _LONGEST - 9]}_{digest(ascii((server, tool)).encode())[:8]}"


def _portable(name: str) -> str:
    name = _REFUSED.sub("_", name.lower())
    return f"_{name}" if name[0].isdigit() else name
