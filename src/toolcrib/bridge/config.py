"""`mcp.json`: the servers that a crib uses. No problem with it quotes a value, since any may be a secret."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from toolcrib.spec import CribError, Json, Problem
from toolcrib.spec.problem import did_you_mean
from toolcrib.spec.text import visible
from toolcrib.system.files import read_text
from toolcrib.system.store import parse_json

FILE = "mcp.json"
_STARTUP_SECONDS = 10
_KEY_OF_AN_OBJECT = re.compile(r'\s*+("(?:[^"\\]|\\.)*+")\s*+:\s*+(\{|$)')


class Entry(NamedTuple):
    """A server as it is written, with its `${VARIABLES}` not yet filled in."""

    name: str
    settings: Json
    path: Path
    line: int

    @property
    def startup_timeout(self) -> float:
        return float(self.settings.get("startupTimeout") or _STARTUP_SECONDS)

    def problem(self, message: str, fix: str = "", *, warning: bool = False) -> Problem:
        return Problem(visible(f"the MCP server {self.name} {message}"), self.path, self.line, fix, warning)


def read_entries(root: Path) -> tuple[dict[str, Entry], list[Problem]]:
    """The servers that are switched on and well written, and what is wrong with the others."""
    path = root / FILE
    try:
        text = read_text(path) if path.exists() else ""
        whole = parse_json(text, path)
    except CribError as error:
        return {}, error.problems
    servers = whole.get("mcpServers", None if whole else {})
    if not isinstance(servers, dict):
        fix = 'Write {"mcpServers": {"NAME": {"command": "...", "args": [...]}}}.'
        return {}, [Problem('has no object named "mcpServers"', path, 1, fix)]
    entries, problems, lines = {}, [], _key_lines(text)
    for name, settings in servers.items():
        entry = Entry(name, settings, path, lines.get(name, 1))
        if fault := _fault(settings):
            problems.append(entry.problem(*fault))
        elif not settings.get("disabled"):
            entries[name] = entry
    return entries, problems


def _key_lines(text: str) -> dict[str, int]:
    """The first line that starts with each key whose value is an object."""
    keys = ((_KEY_OF_AN_OBJECT.match(line), number) for number, line in enumerate(text.split("\n"), 1))
    return {json.loads(key[1]): number for key, number in reversed(list(keys)) if key}


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and "\0" not in value


def _is_word(value: Any) -> bool:
    return _is_text(value) or isinstance(value, int | float)


def _is_table(value: Any) -> bool:
    return isinstance(value, dict) and all(_is_text(k) and "=" not in k and _is_word(v) for k, v in value.items())


def _is_seconds(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 1e9


_SETTINGS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "command": ("a string", _is_text),
    "args": ("a list of strings", lambda value: isinstance(value, list) and all(map(_is_word, value))),
    "env": ("an object of strings", _is_table),
    "cwd": ("a string", _is_text),
    "url": ("a string", _is_text),
    "headers": ("an object of strings", _is_table),
    "type": ("a string", _is_text),
    "prefix": ("true or false", lambda value: isinstance(value, bool)),
    "disabled": ("true or false", lambda value: isinstance(value, bool)),
    "timeout": ("a number of seconds", _is_seconds),
    "startupTimeout": ("a number of seconds", _is_seconds),
}


def _fault(settings: Any) -> tuple[str, str] | None:
    """Other keys pass, since entries are pasted from other clients' files."""
    if not isinstance(settings, dict):
        return "is not an object", 'Write {"command": "...", "args": [...]} or {"url": "..."}.'
    for key, (shape, fits) in _SETTINGS.items():
        if key in settings and not fits(settings[key]):
            return f'has a wrong "{key}"', f"Make it {shape}."
    if bool(settings.get("command")) == bool(settings.get("url")):
        near = (did_you_mean(key, ("command", "url")) for key in settings if key not in _SETTINGS)
        return 'needs either "command" or "url"', next(filter(None, near), "")
    return None
