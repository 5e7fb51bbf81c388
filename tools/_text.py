"""Reading text files of any size, a block at a time."""

import codecs
import os
from collections.abc import Iterator
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import BinaryIO, NamedTuple, TextIO

MORE = "[There are more than these {:,}. Narrow the search, or raise the limit.]"
BLOCK = 1 << 20
_HEAD = 1 << 16
"""How much of a file is looked at to tell what kind it is."""


class Style(NamedTuple):
    """How a file is saved, which an edit must keep."""

    bom: str = ""
    newline: str = "\n"
    final_newline: bool = True

    def lines(self, text: str) -> str:
        """The text with this file's line ends."""
        return text if self.newline == "\n" else text.replace("\r\n", "\n").replace("\n", self.newline)


def style_of(path: Path | str) -> Style:
    if not os.path.exists(path) or not os.path.getsize(path):
        return Style()
    with open(path, "rb") as file:
        head = file.read(_HEAD)
        newline = "\r\n" if 2 * head.count(b"\r\n") > head.count(b"\n") else "\n"
        if b"\r" in head and b"\n" not in head and not any(b"\n" in block for block in _rest(file)):
            newline = "\r"
        file.seek(-1, os.SEEK_END)
        return Style(
            bom="\ufeff" if head.startswith(codecs.BOM_UTF8) else "",
            newline=newline,
            final_newline=file.read() == newline[-1].encode() or head == codecs.BOM_UTF8,
        )


def existing(name: str) -> Path:
    """The path that a model means, or an error that says what is there instead."""
    path = Path(name).expanduser()
    if not os.path.lexists(path):
        from difflib import get_close_matches

        near = get_close_matches(path.name, os.listdir(path.parent), 1, 0.8) if path.parent.is_dir() else []
        raise FileNotFoundError(f"{name} does not exist." + (f" Did you mean {path.with_name(*near)}?" if near else ""))
    return path


def is_binary(path: Path | str) -> bool:
    with open(path, "rb") as file:
        return b"\0" in file.read(_HEAD)


def text_file(name: str) -> Path:
    path = existing(name)
    if not path.is_file():
        raise ValueError(f"{name} is {'a folder' if path.is_dir() else 'not a regular file'}.")
    if is_binary(path):
        raise ValueError(f"{name} is not UTF-8 text: it is binary or UTF-16, of {path.stat().st_size:,} bytes.")
    return path


def open_text(path: Path | str, errors: str = "strict") -> TextIO:
    """A file exactly as saved, but for its BOM, and with LF for CR if that is its only line end."""
    return open(path, encoding="utf-8-sig", errors=errors, newline=None if style_of(path).newline == "\r" else "\n")


def blocks(path: Path) -> Iterator[list[str]]:
    """A file's lines, in lists of about a megabyte."""
    try:
        with open_text(path) as file:
            while block := file.readlines(BLOCK):
                yield block
    except FileNotFoundError:
        return
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text, so an edit could garble it. Convert it first.") from None


def readable(data: bytes) -> str:
    """Text to show: bytes that are not UTF-8 appear as escapes, so that nothing is hidden."""
    return data.decode("utf-8-sig", "backslashreplace").replace("\r\n", "\n")


def printable(text: str) -> str:
    """A file's name may have bytes that are not UTF-8, which no result can carry."""
    return os.fsencode(text).decode(errors="backslashreplace")


def count_lines(path: Path) -> int:
    style = style_of(path)
    with open(path, "rb") as file:
        return sum(block.count(style.newline[-1].encode()) for block in _rest(file)) + (not style.final_newline)


def read_lines(path: Path, first: int, last: int | None, limit: int) -> tuple[str, bool]:
    """Some lines, counted from 1, and whether they were cut short at `limit` bytes."""
    skip, end = first - 1, style_of(path).newline[-1].encode()
    with open(path, "rb") as file:
        while skip and (block := file.read(BLOCK)):
            if (breaks := block.count(end)) >= skip:
                file.seek(-len(block.split(end, skip)[-1]), os.SEEK_CUR)
            skip -= min(skip, breaks)
        data = file.read(limit + 1).replace(end, b"\n")
    if last is not None and data.count(b"\n") > last - first:
        return readable(data[: len(data) - len(data.split(b"\n", last - first + 1)[-1])]), False
    if len(data) > limit:
        return readable(data[: data.rfind(b"\n") + 1 or limit]), True
    return readable(data), False


def numbered(text: str, first: int) -> str:
    lines = text.removesuffix("\n").split("\n")
    width = len(str(first + len(lines) - 1))
    return "".join(f"{number:>{width}} | {line}\n" for number, line in enumerate(lines, first))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shared_ends(old: list[str], new: list[str]) -> tuple[int, int]:
    """How many lines are alike at the start of two texts, and how many more at the end."""
    start = sum(takewhile(bool, map(eq, old, new)))
    return start, sum(takewhile(bool, map(eq, reversed(old[start:]), reversed(new[start:]))))


def _rest(file: BinaryIO) -> Iterator[bytes]:
    return iter(lambda: file.read(BLOCK), b"")
