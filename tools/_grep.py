"""Searching lines: through ripgrep when it is installed, and more slowly, to the same result, when it is not."""

import json
import os
import re
import shutil
import subprocess
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from _channel import allowed
from _globs import matcher
from _text import is_binary, readable
from _walk import MORE, files, keeper, printable, repository, under

_WIDTH = 500
_RIPGREP = ("rg", "--no-config", "--no-messages", "--no-mmap", "--crlf")


class Line(NamedTuple):
    path: str
    number: int
    text: str
    matches: bool


class Query(NamedTuple):
    regex: re.Pattern[str]
    context: int
    limit: int

    def ripgrep(self, *options: str) -> list[str]:
        case = ["--ignore-case"] if self.regex.flags & re.IGNORECASE else []
        return [*_RIPGREP, *case, f"--regexp={self.regex.pattern}", *options]

    def suits_ripgrep(self) -> bool:
        """Whether it is there, and takes the pattern: it has no look-around, for one."""
        if not shutil.which("rg") or "\0" in self.regex.pattern or re.search(r"\\[<>]", self.regex.pattern):
            return False
        is_plain = bool(re.fullmatch(r"[\w ]+", self.regex.pattern))
        return is_plain or subprocess.run(self.ripgrep("-"), input=b"", capture_output=True).returncode == 1


def query(pattern: str, *, literal: bool, ignore_case: bool, context: int, limit: int) -> Query:
    # `re.escape` also escapes spaces and the like, which older versions of ripgrep refuse.
    source = re.sub(r"[][\\.+*?(){}|^$]", r"\\\g<0>", pattern) if literal else pattern
    try:
        with warnings.catch_warnings(action="error"):  # Such as for [[:alpha:]], which would quietly mean another set.
            return Query(re.compile(source, re.IGNORECASE if ignore_case else 0), max(context, 0), max(limit, 1))
    except (re.error, Warning, OverflowError, RecursionError) as error:
        raise ValueError(f"{pattern!r} is not a Python regular expression: {error}. Mend it, or set literal.") from None


def in_text(query: Query, text: str) -> Iterator[Line]:
    return _scan(query, "", text.replace("\r\n", "\n").removesuffix("\n").split("\n"))


def in_file(query: Query, path: Path) -> Iterator[Line]:
    found = _ripgrep_lines(query, [str(path)]) if query.suits_ripgrep() else _python_lines(query, [str(path)])
    return (line._replace(path="") for line in found)


def in_folder(query: Query, root: Path, glob: str | None, ignored: bool) -> Iterator[Line]:
    fast = query.suits_ripgrep()
    names = _ripgrep_files(query, root, glob, ignored) if fast else files(root, ignored=ignored)
    paths = allowed(under(root, filter(matcher(glob), names) if glob else names))
    return _ripgrep_lines(query, paths) if fast else _python_lines(query, paths)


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


def _ripgrep_files(query: Query, root: Path, glob: str | None, ignored: bool) -> Iterable[str]:
    """The files that match, found in parallel and then put in order. No line is read out before its file is judged."""
    options = ["--files-with-matches", "--null", "--hidden", "--glob=!.git"]
    options += ["--no-ignore"] if ignored else ["--no-ignore-dot", "--no-ignore-global", "--no-ignore-exclude"]
    options += [] if repository(root) else ["--no-require-git", "--no-ignore-parent"]
    if glob and re.fullmatch(r"\*\.\w+", glob):  # As a --glob, it would override .gitignore.
        options += [f"--type-add=wanted:{glob}", "--type=wanted"]
    found = subprocess.run(query.ripgrep(*options), cwd=root, stdin=subprocess.DEVNULL, capture_output=True)
    if found.returncode not in (0, 1, 2):  # 2 is for a file that could not be read.
        raise RuntimeError(f"ripgrep ended with status {found.returncode}.")
    names = sorted(os.fsdecode(found.stdout).split("\0")[:-1], key=lambda name: name.replace("/", "\0"))
    return names if ignored else filter(keeper(root), names)  # ripgrep misses some rules, such as one after a BOM.


def _ripgrep_lines(query: Query, paths: Iterable[str]) -> Iterator[Line]:
    rest = iter(paths)
    while batch := {os.path.join(".", path): path for path in islice(rest, 256)}:
        argv = query.ripgrep("--json", "--threads=1", f"--context={query.context}", "--", *batch)
        with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as ripgrep:
            assert ripgrep.stdout
            try:
                for event in map(json.loads, ripgrep.stdout):
                    if event["type"] in ("match", "context"):
                        data = event["data"]
                        text = readable(_bytes(data["lines"])).removesuffix("\n")
                        path = batch[os.fsdecode(_bytes(data["path"]))]
                        yield Line(path, data["line_number"], text, event["type"] == "match")
            finally:
                ripgrep.kill()


def _bytes(field: dict[str, Any]) -> bytes:
    from binascii import a2b_base64

    return str(field["text"]).encode() if "text" in field else a2b_base64(field["bytes"])


def _python_lines(query: Query, paths: Iterable[str]) -> Iterator[Line]:
    for path in paths:
        with suppress(OSError):  # One unreadable file does not end a search.
            if not is_binary(path):
                with open(path, encoding="utf-8-sig", errors="backslashreplace", newline="\n") as file:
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
