"""Adding a member to a JSON file, or taking one out, with every other byte left as it is. Comments are allowed."""

import json
import re
from typing import NamedTuple

from toolcrib.spec import Json

_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?(?:\*/|\Z))", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*+[]}}])", re.DOTALL)
_GAP = re.compile(r"[\s:,]*")
_LINE_END = re.compile(r"[ \t]*(\r?\n)")
_INDENT = re.compile(r'^[ \t]+(?=")', re.MULTILINE)
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    start: int
    value: int
    end: int


def parse(text: str) -> Json:
    try:
        value = json.loads(_blank(_LAST_COMMA, _blank(_COMMENT, text)).rstrip() or "{}")
    except json.JSONDecodeError as error:
        raise json.JSONDecodeError(error.msg, text, error.pos) from None
    if not isinstance(value, dict):
        raise ValueError("it is not a JSON object")
    return value


def add(text: str, section: str, name: str, entry: Json) -> str:
    if not _blank(_COMMENT, text).strip():
        text += "\n" * bool(text) + "{\n}\n"
    root = _blank(_COMMENT, text).index("{")
    if found := _members(text, root).get(section):
        return _insert(text, found.value, name, entry, depth=2)
    return _insert(text, root, section, {name: entry}, depth=1)


def remove(text: str, section: str, name: str) -> str:
    root = _blank(_COMMENT, text).index("{")
    text = _delete(text, _members(text, _members(text, root)[section].value)[name])
    members = _members(text, root)
    rest = members[section]
    # First in the file, and empty but for a line break, is how a section that `add` made is left.
    is_ours = rest == min(members.values()) and re.fullmatch(r"\{\r?\n[ \t]*\}", text[rest.value : rest.end])
    return _delete(text, rest) if is_ours else text


def _blank(pattern: re.Pattern[str], text: str) -> str:
    """The text with spaces for what the pattern's group finds, so that everything keeps its place."""
    return pattern.sub(lambda found: " " * len(found[0]) if found[1] else found[0], text)


def _members(text: str, brace: int) -> dict[str, _Member]:
    plain, members = _blank(_LAST_COMMA, _blank(_COMMENT, text)), {}

    def skip(place: int) -> int:
        gap = _GAP.match(plain, place)
        return gap.end() if gap else place

    start = skip(brace + 1)
    while plain[start] != "}":
        name, end = _DECODER.raw_decode(plain, start)
        value = skip(end)
        members[name] = _Member(start, value, _DECODER.raw_decode(plain, value)[1])
        start = skip(members[name].end)
    return members


def _insert(text: str, brace: int, name: str, value: Json, depth: int) -> str:
    """As the first member, since then no comma has to go into another's line."""
    comma = "," if _members(text, brace) else ""
    if not (line_end := _LINE_END.match(_blank(_COMMENT, text), brace + 1)):
        return f"{text[: brace + 1]}{json.dumps({name: value}, ensure_ascii=False)[1:-1]}{comma}{text[brace + 1 :]}"
    step = indent[0] if (indent := _INDENT.search(text)) else "  "
    lines = f"{json.dumps(name)}: {json.dumps(value, indent=step, ensure_ascii=False)}{comma}".split("\n")
    member = "".join(step * depth + line + line_end[1] for line in lines)
    return text[: line_end.end()] + member + text[line_end.end() :]


def _delete(text: str, member: _Member) -> str:
    before, after = text[: member.start], text[member.end :]
    if (following := _blank(_COMMENT, after)).lstrip().startswith(","):
        comma = following.index(",")
        after = after[:comma] + after[comma + 1 :]
    elif (preceding := _blank(_COMMENT, before).rstrip()).endswith(","):
        before = before[: len(preceding) - 1] + before[len(preceding) :]
    if before.rstrip(" \t").endswith("\n") and (line_end := _LINE_END.match(after)):
        return before.rstrip(" \t") + after[line_end.end() :]
    return before + after
