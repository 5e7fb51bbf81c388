"""The grammar of `tools.txt` and `agents.txt`."""

import os
import re
import shlex
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from toolcrib.languages import SUFFIXES
from toolcrib.spec import CribError, Problem
from toolcrib.system.files import read_text

_LINE = re.compile(r"(?:(?P<off>!)\s*|(?P<name>[^\s=#]+)\s*=\s*)?(?P<target>[^\s=#]+)(?P<rest>.*)")
_BEFORE_COMMENT = re.compile(r"""(?:[^'"\s]|'[^']*'|"(?:[^"\\]|\\.)*"|\s++(?!#))*+""")
_LINE_LIMIT = 20_000


class Entry(NamedTuple):
    target: str
    path: Path
    line: int
    name: str
    bound: dict[str, str]
    off: bool

    @property
    def is_pattern(self) -> bool:
        return any(mark in self.target for mark in "*?[")

    def matches(self, name: str) -> bool:
        """A script is matched with or without its suffix."""
        stem, suffix = os.path.splitext(name)
        return fnmatchcase(name, self.target) or (suffix in SUFFIXES and fnmatchcase(stem, self.target))

    def problem(self, message: str, fix: str = "", *, warning: bool = False) -> Problem:
        return Problem(message, self.path, self.line, fix, warning)


def read_list(path: Path) -> tuple[list[Entry], list[Problem]]:
    entries, problems = [], []
    try:
        lines = read_text(path).split("\n") if os.path.lexists(path) else []
    except CribError as error:
        return [], error.problems
    for number, line in enumerate(map(str.strip, lines), 1):
        if line and not line.startswith("#"):
            try:
                entries.append(_entry(line, path, number))
            except ValueError as error:
                fix = "Write a name, a pattern, !pattern, or NEW = NAME parameter=value."
                problems.append(Problem(f"cannot read this line: {str(error).lower()}", path, number, fix))
    return entries, problems


def is_switched_off(name: str, entry: Entry, exclusions: Iterable[Entry]) -> bool:
    """An exclusion beats every pattern, and a plain name above it. What is renamed stays."""
    return not entry.name and any(
        other.matches(name) and (entry.is_pattern or other.line > entry.line) for other in exclusions
    )


def _entry(line: str, path: Path, number: int) -> Entry:
    if len(line) > _LINE_LIMIT:
        raise ValueError(f"it is longer than {_LINE_LIMIT} characters")
    if not (found := _LINE.fullmatch(line)):
        raise ValueError("it names nothing")
    rest = found["rest"]
    settings = _BEFORE_COMMENT.match(rest)
    if settings and rest[settings.end() :].lstrip().startswith("#"):
        rest = settings[0]
    words = [] if rest.startswith("#") else shlex.split(rest)
    if stray := [word for word in words if "=" not in word[1:]]:
        raise ValueError(f"{stray[0]!r} is not of the form parameter=value")
    bound = dict(word.split("=", 1) for word in words)
    entry = Entry(found["target"], path, number, found["name"] or "", bound, bool(found["off"]))
    if (entry.is_pattern or entry.off) and (entry.name or bound):
        raise ValueError("only one tool at a time can be renamed or bound")
    return entry
