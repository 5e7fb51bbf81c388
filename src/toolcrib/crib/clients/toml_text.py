"""Adding a table to a TOML file, or taking one out, with every other byte left as it is."""

import json
import re
import tomllib
from typing import Any

from toolcrib.spec import Json

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")


def parse(text: str) -> Json:
    return tomllib.loads(text)


def add(text: str, section: str, name: str, entry: Json) -> str:
    newline, lines = _split(text)
    table = [f"[{section}.{_key(name)}]", *(f"{_key(key)} = {_value(value)}" for key, value in entry.items())]
    end = len(lines) - (lines[-1] == "")
    lines[end:end] = ["", *table] if text else table
    return newline.join(lines)


def remove(text: str, section: str, name: str) -> str:
    """Its tables go, each with one blank line above it. Comments stay: the last may belong to the next table."""
    newline, lines = _split(text)
    header = re.compile(rf"""\s*\[\s*{section}\s*\.\s*(["']?){re.escape(name)}\1\s*[].]""")
    kept: list[str] = []
    is_inside = False
    for line in lines:
        if line.lstrip().startswith("["):
            is_inside = bool(header.match(line))
            if is_inside and kept and not kept[-1].strip():
                kept.pop()
        if not is_inside or line.strip()[:1] in ("", "#"):
            kept.append(line)
    return newline.join(kept)


def _split(text: str) -> tuple[str, list[str]]:
    newline = "\r\n" if 0 < text.count("\n") == text.count("\r\n") else "\n"
    return newline, text.split(newline)


def _key(key: str) -> str:
    return key if _BARE_KEY.fullmatch(key) else _value(key)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(key)} = {_value(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False, default=str)
