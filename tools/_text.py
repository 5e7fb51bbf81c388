"""Reading text files of any size, a block at a time."""

import codecs
import os
from collections.abc import Iterator
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple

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


def style_of(path: Path) -> Style:
    if not path.exists() or not path.stat().st_size:
        return Style()
    with open(path, "rb") as file:
        head = file.read(_HEAD)
        file.seek(-1, os.SEEK_END)
        return Style(
            bom="\ufeff" if head.startswith(codecs.BOM_UTF8) else "",
            newline="\r\n" if 2 * head.count(b"\r\n") > head.count(b"\n") else "\n",
            final_newline=file.read() == b"\n" or head == codecs.BOM_UTF8,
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


def blocks(path: Path) -> Iterator[list[str]]:
    """A file's lines, exactly as saved but for the BOM, in lists of about a megabyte."""
    try:
        with open(path, encoding="utf-8-sig", newline="\n") as file:
            while block := file.readlines(BLOCK):
                yield block
    except FileNotFoundError:
        return
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text, so an edit could garble it. Convert it first.") from None


def readable(data: bytes) -> str:
    """Text to show: bytes that are not UTF-8 appear as escapes, so that nothing is hidden."""
    return data.decode("utf-8-sig", "backslashreplace").replace("\r\n", "\n")


def count_lines(path: Path) -> int:
    with open(path, "rb") as file:
        breaks = sum(block.count(b"\n") for block in iter(lambda: file.read(BLOCK), b""))
    return breaks + (not style_of(path).final_newline)


def read_lines(path: Path, first: int, last: int | None, limit: int) -> tuple[str, bool]:
    """Some lines, counted from 1, and whether they were cut short at `limit` bytes."""
    with open(path, "rb") as file:
        skip = first - 1
        while skip and (block := file.read(BLOCK)):
            if (breaks := block.count(b"\n")) >= skip:
                file.seek(-len(block.split(b"\n", skip)[-1]), os.SEEK_CUR)
            skip -= min(skip, breaks)
        data = file.read(limit + 1)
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
