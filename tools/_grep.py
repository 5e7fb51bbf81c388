"""Searching lines: through ripgrep when it is installed, and more slowly, to the same result, when it is not."""

import json
import os
import re
import subprocess
import warnings
from binascii import a2b_base64
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from itertools import groupby, islice
from typing import Any, NamedTuple

from _text import MORE, is_binary, open_text, printable, readable, style_of

_WIDTH = 500
_BATCH = 256
_RIPGREP = ("rg", "--no-config", "--no-messages", "--no-mmap", "--crlf")
_TOKEN = r"\[(?:\\.|[^]\\])*+]?|\\.[?*]?"
"""A set or an escape. The `\\n` of `[^\\n]` or `\\n?` asks for no line break."""


class Line(NamedTuple):
    path: str
    number: int
    text: str
    matches: bool


class Query(NamedTuple):
    regex: re.Pattern[str]
    context: int
    limit: int

    def ripgrep(self, *options: str, **how: Any) -> subprocess.Popen[bytes] | None:
        """Start it, if it is installed. It may yet refuse the pattern: it has no look-around, for one."""
        pattern, case = self.regex.pattern, ["--ignore-case"] if self.regex.flags & re.IGNORECASE else []
        if any(text in pattern for text in ("\0", "\\<", "\\>")):  # The last two are the ends of a word to it.
            return None
        argv = [*_RIPGREP, *case, f"--regexp={pattern}", *options]
        try:
            return subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, **how)
        except (FileNotFoundError, NotADirectoryError):
            return None


def query(pattern: str, *, literal: bool, ignore_case: bool, context: int, limit: int) -> Query:
    # Such a pattern could only ever find nothing, which would pass for an answer.
    if "\n" in pattern or (not literal and "\\n" in pattern and "\\n" in re.findall(_TOKEN, pattern)):
        raise ValueError("A pattern must match within one line. Search for one of its lines, with context.")
    # `re.escape` also escapes spaces and the like, which older versions of ripgrep refuse.
    source = re.sub(r"[][\\.+*?(){}|^$]", r"\\\g<0>", pattern) if literal else pattern
    try:
        with warnings.catch_warnings(action="error"):  # Such as for [[:alpha:]], which would quietly mean another set.
            return Query(re.compile(source, re.IGNORECASE if ignore_case else 0), max(context, 0), max(limit, 1))
    except (re.error, Warning, OverflowError, RecursionError) as error:
        raise ValueError(f"{pattern!r} is not a Python regular expression: {error}. Mend it, or set literal.") from None


def in_text(query: Query, text: str) -> Iterator[Line]:
    return _scan(query, "", text.replace("\r\n", "\n").removesuffix("\n").split("\n"))


def in_files(query: Query, paths: Iterable[str]) -> Iterator[Line]:
    for suits_ripgrep, group in groupby(filter(_is_text, paths), lambda path: style_of(path).newline != "\r"):
        while batch := list(islice(group, _BATCH)):
            if not (suits_ripgrep and (yield from _ripgrep_lines(query, batch))):
                yield from _python_lines(query, batch)


def report(query: Query, lines: Iterable[Line], *, numbers: bool) -> str:
    """The lines as grep prints them, up to the limit."""
    shown: list[str] = []
    matches, following = 0, ("", 0)
    for line in lines:
        if (matches := matches + line.matches) > query.limit:
            shown.append(MORE.format(query.limit))
            break
        if query.context and shown and following != (line.path, line.number):
            shown.append("--")
        following = line.path, line.number + 1
        labels = [*([printable(line.path)] if line.path else []), *([str(line.number)] if numbers else [])]
        shown.append((":" if line.matches else "-").join([*labels, _clipped(query, line.text)]))
    return "\n".join(shown) if shown else "No matches."


def _clipped(query: Query, text: str) -> str:
    if len(text) <= _WIDTH:
        return text
    start = max(0, found.start() - _WIDTH // 5) if (found := query.regex.search(text)) else 0
    return ("…" if start else "") + text[start : start + _WIDTH] + ("…" if start + _WIDTH < len(text) else "")


def _is_text(path: str) -> bool:
    try:
        return not is_binary(path)
    except OSError:  # One unreadable file does not end a search.
        return False


def _ripgrep_lines(query: Query, paths: list[str]) -> Generator[Line, None, bool]:
    """The lines that ripgrep finds, and then whether it searched at all."""
    names = {os.path.join(".", path): path for path in paths}
    options = ("--json", "--text", "--threads=1", f"--context={query.context}", "--", *names)
    if not (ripgrep := query.ripgrep(*options, stderr=subprocess.DEVNULL)):
        return False
    with ripgrep:
        event = None
        try:
            for event in map(json.loads, ripgrep.stdout or ()):
                if event["type"] in ("match", "context"):
                    data = event["data"]
                    text = readable(_bytes(data["lines"])).removesuffix("\n")
                    path = names[os.fsdecode(_bytes(data["path"]))]
                    yield Line(path, data["line_number"], text, event["type"] == "match")
        finally:
            ripgrep.kill()
    return event is not None


def _bytes(field: dict[str, Any]) -> bytes:
    return str(field["text"]).encode() if "text" in field else a2b_base64(field["bytes"])


def _python_lines(query: Query, paths: Iterable[str]) -> Iterator[Line]:
    for path in paths:
        with suppress(OSError), open_text(path, "backslashreplace") as file:
            yield from _scan(query, path, (line.removesuffix("\n").removesuffix("\r") for line in file))


def _scan(query: Query, path: str, lines: Iterable[str]) -> Iterator[Line]:
    before: deque[tuple[int, str]] = deque(maxlen=query.context)
    search, shown_until = query.regex.search, 0
    for number, text in enumerate(lines, 1):
        if search(text):
            yield from (Line(path, *earlier, False) for earlier in before)
            yield Line(path, number, text, True)
            before.clear()
            shown_until = number + query.context
        elif number <= shown_until:
            yield Line(path, number, text, False)
        else:
            before.append((number, text))
