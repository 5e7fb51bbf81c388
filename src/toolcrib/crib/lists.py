"""The grammar of `tools.txt` and `agents.txt`."""

import os
import re
import shlex
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from toolcrib.languages import SUFFIXES
from toolcrib.spec import CribError, Problem
from toolcrib.system.files import read_text

_LINE = re.compile(r"(?:(?P<off>!)\s*|(?P<name>[^\s=#]+)\s*=\s*)?+(?P<target>[^\s=#]+)(?P<rest>.*)")
_BEFORE_COMMENT = re.compile(r"""(?:[^'"\s]|'[^']*'|"(?:[^"\\]|\\.)*"|\s++(?!#))*+""")
_LINE_LIMIT = 20_000


class Entry(NamedTuple):
    target: str
    path: Path
    line: int
    name: str
    bound: dict[str, str]
    exclusions: Sequence["Entry"] = ()
    """The `!` lines of its list."""

    @property
    def is_pattern(self) -> bool:
        return any(mark in self.target for mark in "*?[")

    def matches(self, name: str) -> bool:
        """A script is matched with or without its suffix."""
        stem, suffix = os.path.splitext(name)
        return fnmatchcase(name, self.target) or (suffix in SUFFIXES and fnmatchcase(stem, self.target))

    def is_switched_off(self, name: str) -> bool:
        """An exclusion beats every pattern, and a plain name above it. What is renamed stays."""
        return not self.name and any(
            (self.is_pattern or other.line > self.line) and other.matches(name) for other in self.exclusions
        )

    def takes(self, name: str) -> bool:
        return self.matches(name) and not self.is_switched_off(name)

    def problem(self, message: str, fix: str = "", *, warning: bool = False) -> Problem:
        return Problem(message, self.path, self.line, fix, warning)


class Listing(NamedTuple):
    entries: list[Entry]
    exclusions: list[Entry]
    problems: list[Problem]


def read_list(path: Path) -> Listing:
    try:
        return parse_list(read_text(path) if os.path.lexists(path) else "", path)
    except CribError as error:
        return Listing([], [], error.problems)


def parse_list(text: str, path: Path) -> Listing:
    entries, exclusions, problems = listing = Listing([], [], [])
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line and not line.startswith("#"):
            try:
                (exclusions if line[0] == "!" else entries).append(_entry(line, path, number, exclusions))
            except ValueError as error:
                fix = "Write a name, a pattern, !pattern, or NEW = NAME parameter=value."
                problems.append(Problem(f"cannot read this line: {str(error).lower()}", path, number, fix))
    return listing


def _entry(line: str, path: Path, number: int, exclusions: list[Entry]) -> Entry:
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
    entry = Entry(found["target"], path, number, found["name"] or "", bound, () if found["off"] else exclusions)
    if (entry.is_pattern or found["off"]) and (entry.name or bound):
        raise ValueError("only one tool at a time can be renamed or bound")
    return entry
