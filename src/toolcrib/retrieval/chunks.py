"""Cutting a document into passages, along its headings and paragraphs."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

SIZE = 1500
"""The most characters in a passage: a few paragraphs, and about what a small embedding model reads."""
_LONGEST_HEADING = 200

Syntax = Literal["markdown", "prose", "plain"]

_FENCE_OR_HASHES = r" {0,3}(?P<fence>`{3,}|~{3,})(?P<info>.*)| {0,3}(?P<hashes>#{1,6})[ \t](?P<title>.*)"
_UNDERLINED = r"(?:(?<=\n\n)|\A|(?<=[=~^*-]{3}\n))(?P<underlined>\w.{0,200})\n(?P<rule>[%s])(?P=rule){2,}+"
_MARKS = {
    "markdown": re.compile(rf"^(?:{_FENCE_OR_HASHES}|{_UNDERLINED % '=-'})$", re.MULTILINE),
    "prose": re.compile(rf"^{_UNDERLINED % '=~^*-'}$", re.MULTILINE),
}
_TITLE_END = re.compile(r"\s(?:#++|\{#[\w-]++\})$")
"""Closing hashes, or the name that links use."""
_FRONT_MATTER = re.compile(r"---\n(?:#[^\n]*\n){0,20}\w[\w-]*:.{0,5000}?\n---\n", re.DOTALL)
_FIRST_LINE = re.compile(r"\s*+(\w.{0,200})\n\n")
_BREAKS = ("\n\n", "\n", ". ", "。", " ")
_LEADING_BLANK_LINES = re.compile(r"(?:[^\S\n]*+\n)*+")


class Chunk(NamedTuple):
    text: str
    heading: str = ""
    """The headings that it is under, outermost first."""
    line: int | None = None
    page: int | None = None


def split(text: str, syntax: Syntax) -> Iterator[Chunk]:
    if any(end in text for end in (" \n", "\t\n", "\r")):
        text = "\n".join(map(str.rstrip, text.replace("\r", "\n").split("\n")))
    line, counted = 1, 0
    for start, end, heading in _sections(text, syntax):
        for first, last in _pieces(text, start, end):
            line += text.count("\n", counted, first)
            counted = first
            if passage := text[first:last].rstrip():
                yield Chunk(passage, heading, line)


def _sections(text: str, syntax: Syntax) -> Iterator[tuple[int, int, str]]:
    trail: dict[int, str] = {}
    if syntax == "prose" and (first := _FIRST_LINE.match(text)):
        trail[1] = first[1]
    start = body = 0
    for mark, level, title in _headings(text, syntax):
        # A heading with nothing under it but a deeper one stays with that one.
        if text[body : mark.start()].strip() or (body and level <= max(trail)):
            yield start, mark.start(), " > ".join(filter(None, trail.values()))
            start = mark.start()
        body = mark.end()
        trail = {depth: name for depth, name in trail.items() if depth < level} | {level: title[:_LONGEST_HEADING]}
    yield start, len(text), " > ".join(filter(None, trail.values()))


def _headings(text: str, syntax: Syntax) -> Iterator[tuple[re.Match[str], int, str]]:
    if syntax == "plain":
        return
    front_matter = _FRONT_MATTER.match(text)
    rules = ["=", "-"] if syntax == "markdown" else []
    fence = ""
    for mark in _MARKS[syntax].finditer(text, front_matter.end() if front_matter else 0):
        found = mark.groupdict("")
        if fence:
            if found["fence"].startswith(fence) and not found["info"]:
                fence = ""
        elif rule := found["rule"]:
            if rule not in rules:
                rules.append(rule)
            yield mark, rules.index(rule) + 1, found["underlined"]
        elif hashes := found["hashes"]:
            yield mark, len(hashes), _TITLE_END.sub("", found["title"]).strip()
        elif "`" not in found["info"]:
            fence = found["fence"]


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Spans of at most SIZE, cut at the strongest break that leaves neither side a scrap."""
    while True:
        if blank := _LEADING_BLANK_LINES.match(text, start, min(end, start + SIZE)):
            start = blank.end()
        if end - start <= SIZE:
            yield start, end
            return
        earliest, latest = start + SIZE // 4, min(start + SIZE, end - SIZE // 4)
        cuts = (at + len(mark) for mark in _BREAKS if (at := text.rfind(mark, earliest, latest)) >= 0)
        cut = next(cuts, latest)
        yield start, cut
        start = cut
