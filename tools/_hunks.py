"""Reading a patch as models write it: a unified diff with any faults of form, or SEARCH and REPLACE blocks."""

import os
import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from _text import shared_ends

_HEADER = re.compile(r"@@+ *(?:-(\d{1,12})(?:,(\d{1,12}))? \+\d{1,12}(?:,(\d{1,12}))?)?(?:[^@]*@@+)?(.*)")
_GIT_NOTE = re.compile(r"diff --git |index [0-9a-f]+\.\.|(new|old|deleted) (file )?mode |\*\*\* (Begin|End|\w+ File:)")
_NAMED = re.compile(r"(?:\+\+\+ (?:b/)?|\*\*\* \w+ File: )([^\t]*)")
_FENCE = re.compile(r"(```+|~~~+)(\w*)\s*$")
_OPENER = re.compile(r"<{3,} *(?:SEARCH|ORIGINAL)\b|<{7} (?:search|original)\s*$|-{7} SEARCH\s*$")
_CLOSER = re.compile(r">{3,} *(?:REPLACE|UPDATED)\b|>{7}(?: replace| updated)?\s*$|\+{7} REPLACE\s*$")
_CHANGE = re.compile(r"\+(?!\+\+ )|-(?![ -])|-  ")
"""A line that is surely a change, and no bullet or rule of some prose, which would be passed over."""
_START_LINE = re.compile(r":start_line: *(\d{1,12})\s*\n-{7}\s*")
_SIGNATURE = re.compile(r"\n-- \n\d+\.\d.*\n*\Z")
"""How `git format-patch` ends."""


class Hunk(NamedTuple):
    lines: list[tuple[str, str]]
    """Each line's mark, which is a space, a minus or a plus, and its text."""
    stated: int | None = None
    """Where the header says that it starts, counted from 0. This may well be wrong."""
    heading: str = ""
    """A line above it, such as its function's first, that the header names."""
    final_newline: bool | None = None
    """Whether the file is to end with a line break, if the hunk says."""
    is_block: bool = False

    @property
    def old(self) -> list[str]:
        return [text for mark, text in self.lines if mark != "+"]

    @property
    def new(self) -> list[str]:
        return [text for mark, text in self.lines if mark != "-"]


def parse(patch: str) -> list[Hunk]:
    text = _SIGNATURE.sub("", patch.removeprefix("\ufeff").replace("\r\n", "\n"))
    lines = (text if re.search(r"(?m)^\S", text) else textwrap.dedent(text)).split("\n")
    found = _blocks(lines) if any(map(_OPENER.match, lines)) else _unified(lines)
    hunks = [hunk for hunk in found if any(mark != " " for mark, _ in hunk.lines)]
    if not hunks:
        raise ValueError(
            "The patch changes nothing. Give a unified diff, in which each line starts with a space, - or +, "
            "or blocks of <<<<<<< SEARCH, old lines, =======, new lines, >>>>>>> REPLACE."
        )
    return hunks


def is_for_new_file(patch: str) -> bool:
    return bool(re.search(r"(?m)^(--- /dev/null\b.*\n\+\+\+ |\*\*\* Add File:)", patch))


def replacement(old: list[str], new: list[str]) -> Hunk:
    """The hunk that turns some lines into others. What they share at either end is context."""
    start, end = shared_ends(old, new)
    old_end, new_end = len(old) - end, len(new) - end
    parts = [(" ", old[:start]), ("-", old[start:old_end]), ("+", new[start:new_end]), (" ", old[old_end:])]
    return Hunk([(mark, text) for mark, part in parts for text in part], is_block=True)


def _blocks(lines: list[str]) -> Iterator[Hunk]:
    starts = [index for index, line in enumerate(lines) if _OPENER.match(line)]
    for number, (start, stop) in enumerate(zip(starts, [*starts[1:], len(lines)], strict=True), 1):
        closers = [index for index in range(start, stop) if _CLOSER.match(lines[index])]
        if len(closers) != 1:
            raise ValueError(f"Block {number} needs one closing line, >>>>>>> REPLACE, and has {len(closers)}.")
        body = lines[start + 1 : closers[0]]
        stated = _START_LINE.fullmatch("\n".join(body[:2]))
        body = body[2:] if stated else body
        rules = [index for index, line in enumerate(body) if re.fullmatch(r"={3,}\s*", line)]
        if len(rules) > 1:  # The text itself has such a line, perhaps under a title.
            rules = [index for index in rules if body[index].count("=") == lines[start].count(lines[start][0])]
        if len(rules) != 1:
            raise ValueError(f"Block {number} needs one dividing line, =======. If the text has one too, send a diff.")
        old, new = body[: rules[0]], body[rules[0] + 1 :]
        # One empty line is how models write "nothing": it is no place in the file.
        hunk = replacement([] if old == [""] else old, new)
        yield hunk._replace(stated=max(0, int(stated[1]) - 1)) if stated else hunk


def _unified(lines: list[str]) -> Iterator[Hunk]:
    starts = [index for index, line in enumerate(lines) if line.startswith("@@")]
    if not starts:
        # Prose may stand above a fence that says that a diff follows.
        top = next((index for index, line in enumerate(lines) if line.rstrip() in ("```diff", "```patch")), 0)
        start = next((index for index in range(top, len(lines)) if not _is_preamble(lines[index])), len(lines))
        lines, starts = [*lines[:start], "@@", *lines[start:]], [start]
    preamble = lines[: starts[0]]
    marked = (line for line in _last_fenced(preamble) if line.startswith(("+", "-")) and not _is_preamble(line))
    if any(marked) or any(map(_CHANGE.match, preamble)):
        raise ValueError("The patch has changed lines above its first @@ line. Start each hunk with one.")
    fenced = any(map(_FENCE.match, preamble)) or [line for line in lines if line][-1] == "```"
    for start, stop in zip(starts, [*starts[1:], len(lines)], strict=True):
        header = _HEADER.match(lines[start])
        assert header
        body = lines[start + 1 : stop]
        hunk = _hunk(header, body)
        counts_fit = header[1] and (len(hunk.old), len(hunk.new)) == (int(header[2] or 1), int(header[3] or 1))
        # Counts are often wrong, but only they can tell a change of "-- a" to "++ b" from the next file's names.
        if not (counts_fit and body and body[-1].startswith("+")):
            end = _end_of_hunk(body, fenced=fenced, last=stop == len(lines))
            hunk = _hunk(header, body[:end])
            preamble += body[end:]
        yield hunk
    names = {found[1].strip() for line in preamble if (found := _NAMED.match(line))}
    if len(names) > 1:
        raise ValueError(f"The patch is for several files: {', '.join(sorted(names)[:5])}. Send one call for each.")
    if names == {os.devnull}:
        raise ValueError("The patch deletes the file. Use fs_rm for that.")


def _is_preamble(line: str) -> bool:
    return not line or line.startswith(("--- ", "+++ ")) or bool(_FENCE.match(line) or _GIT_NOTE.match(line))


def _last_fenced(lines: list[str]) -> list[str]:
    """What follows the last fence or file name. Above that is prose, in which a dash is only a bullet."""
    marks = [index for index, line in enumerate(lines) if _FENCE.match(line) or line.startswith("diff --git ")]
    return lines[marks[-1] :] if marks else lines


def _end_of_hunk(body: list[str], *, fenced: bool, last: bool) -> int:
    """Where a hunk gives way to a closing fence, prose or the next file's names."""
    end = len(body)
    if not last and end > 1 and body[-2].startswith("--- ") and body[-1].startswith("+++ "):
        end -= 2
    while end and (not body[end - 1] or _GIT_NOTE.match(body[end - 1])):
        end -= 1
    fences = [index for index in range(end) if _FENCE.match(body[index])] if fenced else []
    if not last and fences[1:] and fences[-1] == end - 1:
        fences.pop()  # This one opens the next hunk.
    if fences and not any(map(_CHANGE.match, body[fences[-1] : end])):
        end = fences[-1]
    # Any other unmarked line is context that lost its space, unless it is a paragraph after the last marked one.
    marked = max((index for index in range(end) if body[index][:1] in (" ", "+", "-", "\\")), default=0)
    return next((index for index in range(marked, end) if not body[index]), end)


def _hunk(header: re.Match[str], body: list[str]) -> Hunk:
    lines: list[tuple[str, str]] = []
    final_newline = None
    for line in body:
        if line.startswith("\\ ") and lines:
            final_newline = lines[-1][0] == "-"
        elif line[:1] in (" ", "+", "-"):
            lines.append((line[0], line[1:].removeprefix("\ufeff")))
        elif line.startswith("*** ") and _NAMED.match(line):
            raise ValueError("The patch is for several files. Send one call for each.")
        else:
            lines.append((" ", line))
    hunk = Hunk(lines, heading=header[4].strip(), final_newline=final_newline)
    if header[1] and hunk.old:
        return hunk._replace(stated=max(0, int(header[1]) - 1))
    # With no old lines, a header names the line that the new ones follow, and is believed only if it is well formed.
    return hunk._replace(stated=int(header[1])) if header[2] == "0" else hunk
