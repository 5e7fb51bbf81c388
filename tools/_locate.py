"""Finding the one place in a file where each hunk belongs. When there is doubt, it is an error."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice, repeat
from pathlib import Path

from _hunks import Hunk, replacement
from _text import blocks, numbered

Trim = Callable[[str], str]

_PLACES = 20
"""No more places than these are looked for: two are already too many."""


class Sketch:
    """A file with one character for each line, so that `str.find` can look for a run of lines in little memory.

    Lines that the patch does not mention all get the same character.
    """

    def __init__(self, path: Path, hunks: Sequence[Hunk], trim: Trim) -> None:
        mentioned = dict.fromkeys(trim(line) for hunk in hunks for line in [hunk.heading, *hunk.old])
        self.trim = trim
        self.codes = {line: chr(code) for code, line in enumerate(mentioned, 1)}
        self.text = "".join("".join(map(self.codes.get, map(trim, block), repeat("\0"))) for block in blocks(path))

    def places(self, lines: list[str], stated: int | None = None, after: int = 0) -> list[int]:
        """Where these lines start. If they are where they were said to be, no other place counts."""
        run = "".join(self.codes[self.trim(line)] for line in lines)
        if stated is not None and self.text.startswith(run, stated):
            return [stated]
        found = [after - 1]
        while len(found) <= _PLACES and (place := self.text.find(run, found[-1] + 1)) >= 0:
            found.append(place)
        return found[1:]


def locate(path: Path, hunks: Sequence[Hunk]) -> Iterator[tuple[int, Hunk]]:
    """Each hunk's first line, counted from 0, and the hunk in whole lines."""
    sketch = cache(lambda trim: Sketch(path, hunks, trim))
    for number, hunk in enumerate(hunks, 1):
        if not hunk.old:
            yield _insertion(hunk, number, len(sketch(str.rstrip).text)), hunk
            continue
        found = _candidates(path, hunk, sketch)
        if len(found) > 1:
            lines = ", ".join(str(place + 1) for place, _ in found)
            raise ValueError(
                f"Hunk {number} fits in more than one place: at lines {lines}. Add lines around it to tell them apart."
                f"\nThe first:\n{excerpt(path, found[0][0], hunk)}The second:\n{excerpt(path, found[1][0], hunk)}"
            )
        if not found:
            nearest = _nearest(path, hunk, sketch(str.strip))
            hint = "Read it again." if nearest is None else f"The nearest text is:\n{excerpt(path, nearest, hunk)}"
            raise ValueError(f"Hunk {number} does not match the file. {hint}")
        yield found[0]


def _candidates(path: Path, hunk: Hunk, sketch: Callable[[Trim], Sketch]) -> list[tuple[int, Hunk]]:
    """The places found by the strictest way of matching that finds any."""

    def whole_lines(trim: Trim) -> list[tuple[int, Hunk]]:
        places = sketch(trim).places(hunk.old, hunk.stated)
        if hunk.heading and places != [hunk.stated] and len(headings := sketch(str.strip).places([hunk.heading])) == 1:
            # Like lines wholly above the heading are another function's, even if there are no others.
            places = sketch(trim).places(hunk.old, after=max(0, headings[0] - len(hunk.old) + 1))[:1]
        return [(place, hunk) for place in places]

    def within_lines() -> list[tuple[int, Hunk]]:
        return list(islice(_within_lines(path, hunk), _PLACES))

    if len(hunk.old) == 1:  # A whole line that lacks its indentation is a better match than a part of some other.
        return whole_lines(str.rstrip) or whole_lines(str.strip) or within_lines()
    return whole_lines(str.rstrip) or within_lines() or whole_lines(str.strip)


def fetch(path: Path, ranges: Iterable[range]) -> dict[int, str]:
    """Those of the wanted lines that the file has, with their line ends."""
    wanted = sorted({index for span in ranges for index in span if index >= 0}, reverse=True)
    lines, start = {}, 0
    for block in blocks(path):
        while wanted and wanted[-1] < start + len(block):
            index = wanted.pop()
            lines[index] = block[index - start]
        if not wanted:
            break
        start += len(block)
    return lines


def excerpt(path: Path, place: int, hunk: Hunk) -> str:
    lines = fetch(path, [range(place - 2, place + min(len(hunk.old), 60) + 2)])
    return numbered("".join(line.rstrip("\r\n")[:300] + "\n" for line in lines.values()), min(lines) + 1)


def _insertion(hunk: Hunk, number: int, length: int) -> int:
    if not length:
        return 0
    if hunk.stated is None or hunk.stated > length:
        raise ValueError(f"Hunk {number} has none of the file's lines to place it by. Add those around it.")
    return hunk.stated


def _within_lines(path: Path, hunk: Hunk) -> Iterator[tuple[int, Hunk]]:
    """The places of a block that starts or ends inside a line, though not inside a word, each made whole lines."""
    old = "\n".join(hunk.old)
    if not hunk.is_block or not old.strip():
        return
    text, start = "", 0
    for block in blocks(path):
        # The lines that a match across two blocks could start in are carried over.
        carried = "\n".join(text.split("\n")[-len(hunk.old) :])
        start += text.count("\n") - carried.count("\n")
        text = carried + "".join(block).replace("\r\n", "\n")
        at = -1
        while (at := text.find(old, at + 1)) >= 0:
            end = at + len(old)
            if not (_splits_word(text, at) or _splits_word(text, end)):
                before = text[text.rfind("\n", 0, at) + 1 : at]
                after = text[end:].partition("\n")[0]
                lines = [(before + middle + after).split("\n") for middle in (old, "\n".join(hunk.new))]
                yield start + text.count("\n", 0, at), replacement(*lines)


def _splits_word(text: str, at: int) -> bool:
    return at > 0 and bool(re.fullmatch(r"\w\w", text[at - 1 : at + 1]))


def _nearest(path: Path, hunk: Hunk, sketch: Sketch) -> int | None:
    """Where most of a hunk's text is, or else the line that has most of its words."""
    votes: Counter[int] = Counter()
    for offset, line in enumerate(hunk.old[:60]):
        for place in sketch.places([line]):
            votes[max(0, place - offset)] += len(line.strip())
    if +votes:
        return votes.most_common(1)[0][0]
    words = set(re.findall(r"\w+", " ".join(hunk.old)))
    for place, line in enumerate(islice(chain.from_iterable(blocks(path)), 200_000)):
        votes[place] = sum(map(len, words.intersection(re.findall(r"\w+", line))))
    return votes.most_common(1)[0][0] if +votes else None
