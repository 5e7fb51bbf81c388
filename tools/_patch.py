"""Applying a patch to a file of any size: all of it, or none."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, groupby, islice, pairwise
from operator import methodcaller
from pathlib import Path
from typing import NamedTuple

from _edit import commit, heading, marked, stamp
from _hunks import Hunk, is_for_new_file, parse
from _locate import excerpt, fetch, locate
from _text import Style, blocks, counted, style_of, text_file

_CONTEXT = 3


class Splice(NamedTuple):
    """The file's lines from `start` up to `stop` give way to others, which have their line ends."""

    start: int
    stop: int
    lines: list[str]


def patch(name: str, contents: str) -> str:
    """Patch a file, once that is approved, and sum up the change."""
    hunks = parse(contents)
    path = Path(name).expanduser()
    seen = stamp(path)
    if seen or any(hunk.old for hunk in hunks):
        text_file(name)
    if seen and path.stat().st_size and is_for_new_file(contents):
        raise ValueError(f"The patch is for a new file, but {name} exists. Read it, and patch what it holds.")
    style = style_of(path)
    placed = list(locate(path, hunks))
    lines = fetch(path, (range(at - _CONTEXT, at + len(hunk.old) + _CONTEXT) for at, hunk in placed))

    splices: list[Splice] = []
    for number, (at, hunk) in enumerate(placed, 1):
        try:
            splices += _splices(at, hunk, lines, style)
        except LookupError:
            raise ValueError(f"Hunk {number} is indented unlike the file:\n{excerpt(path, at, hunk)}") from None
        if hunk.final_newline is not None and at + len(hunk.old) not in lines:
            style = style._replace(final_newline=hunk.final_newline)
    splices.sort()
    for one, other in pairwise(splices):
        if other.start < one.stop or other.start == one.start:
            raise ValueError(f"Two hunks change line {other.start + 1}. Join them into one.")

    commit(path, seen, heading(path) + "".join(_diff(splices, lines)), _patched(path, splices, style))
    added, removed = sum(len(s.lines) for s in splices), sum(s.stop - s.start for s in splices)
    return f"{counted(added, 'line')} added, {removed:,} removed"


def _splices(at: int, hunk: Hunk, lines: dict[int, str], style: Style) -> Iterator[Splice]:
    """A hunk's runs of changed lines. Its context is not rewritten, so the file keeps every byte of that."""
    indent = _indenter([(given, lines[at + offset]) for offset, given in enumerate(hunk.old)])
    for is_context, group in groupby(hunk.lines, lambda line: line[0] == " "):
        run = list(group)
        stop = at + sum(mark != "+" for mark, _ in run)
        if not is_context:
            neighbour = lines.get(at, "")  # In a file of mixed line ends, new lines follow those around them.
            newline = "\r\n" if (neighbour if neighbour.endswith("\n") else style.newline).endswith("\r\n") else "\n"
            yield Splice(at, stop, [indent(text) + newline for mark, text in run if mark == "+"])
        at = stop


def _indenter(pairs: list[tuple[str, str]]) -> Callable[[str], str]:
    """Indent new lines as the file does, going by how it indents the old. LookupError means that is unclear."""
    margins = {(_margin(given), _margin(actual)) for given, actual in pairs if given.strip()}
    # One space less is no other indentation: it is a context line that was sent without its mark.
    margins = {(actual if actual == f" {given}" else given, actual) for given, actual in margins}
    if all(given == actual for given, actual in margins):
        return str

    rules: list[Callable[[str], str]] = []
    given, actual = max(margins, key=lambda pair: (pair[0] != pair[1], len(pair[0]), pair))
    if actual.endswith(given):
        rules.append(lambda margin: actual.removesuffix(given) + margin)
    if given.endswith(actual):
        rules.append(lambda margin: margin.removeprefix(given.removesuffix(actual)))
    for old, new in [(" " * 4, "\t"), (" " * 2, "\t"), (" " * 8, "\t"), ("\t", " " * 4), ("\t", " " * 2)]:
        rules.append(methodcaller("replace", old, new))
    rule = next((rule for rule in rules if all(rule(given) == actual for given, actual in margins)), None)
    if rule is None:
        raise LookupError
    return lambda line: rule(_margin(line)) + line.lstrip(" \t") if line.strip() else line


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _patched(path: Path, splices: list[Splice], style: Style) -> Iterator[bytes]:
    def pieces() -> Iterator[str]:
        rest, at = chain.from_iterable(blocks(path)), 0
        for splice in [*splices, None]:
            kept = islice(rest, splice.start - at) if splice else rest
            while piece := "".join(islice(kept, 1000)):
                yield piece if piece.endswith("\n") else piece + style.newline
            if splice:
                deque(islice(rest, splice.stop - splice.start), maxlen=0)
                yield from splice.lines
                at = splice.stop

    # Every piece ends a line, so the last is held back in case the file must not.
    held = style.bom
    for piece in pieces():
        yield held.encode()
        held = style.lines(piece) if style.newline == "\r" else piece
    if not style.final_newline:
        held = held.removesuffix(style.newline if held.endswith(style.newline) else "\n")
    yield held.encode()


def _diff(splices: list[Splice], lines: dict[int, str]) -> Iterator[str]:
    """What will really change, which is what a person approves: not the patch as it was sent."""

    def shown(mark: str, start: int, stop: int) -> str:
        return marked(mark, "".join(lines.get(index, "") for index in range(start, stop)))

    groups = [[splices[0]]]
    for one, other in pairwise(splices):
        if other.start - one.stop > 2 * _CONTEXT:
            groups.append([])
        groups[-1].append(other)
    growth = 0
    for group in groups:
        at = first = max(0, group[0].start - _CONTEXT)
        body = []
        for splice in group:
            body += [shown(" ", at, splice.start), shown("-", splice.start, splice.stop)]
            body.append(marked("+", "".join(splice.lines)))
            at = splice.stop
        old = sum(index in lines for index in range(first, at + _CONTEXT))
        new = old + sum(len(splice.lines) - (splice.stop - splice.start) for splice in group)
        yield f"@@ -{first + bool(old)},{old} +{first + growth + bool(new)},{new} @@\n"
        yield from (*body, shown(" ", at, at + _CONTEXT))
        growth += new - old
