"""What a docstring says about a function and its parameters, in Google, NumPy, Sphinx or Epydoc style."""

import re
from collections.abc import Collection
from typing import NamedTuple

_INPUTS = r"(?:(?:Keyword|Other|Optional|Required) )?(?:Args|Arguments|Parameters|Params)|Kwargs|Attributes"
_OUTPUTS = r"Returns?|Yields?|Raises"
_GOOGLE = re.compile(rf"^(?P<indent> *)(?:(?P<inputs>{_INPUTS}): *$|(?:{_OUTPUTS}):)", re.MULTILINE | re.IGNORECASE)
_NUMPY = re.compile(rf"^ *(?:{_INPUTS}|{_OUTPUTS}) *\n *---+ *$", re.MULTILINE)
_SPHINX = re.compile(r"^:(?:param|parameter|arg|argument|key|keyword|type|ivar|returns?|rtype|raises?)\b", re.MULTILINE)
_EPYDOC = re.compile(r"^@(?:param|keyword|type|return|rtype|raise)\b", re.MULTILINE)
_SIGNS = {_GOOGLE: ":", _NUMPY: "---", _SPHINX: ":", _EPYDOC: "@"}
_ENTRY = re.compile(r"(?:[-*] )?[*`]{0,2}(\w+)[*`]{0,2} ?(?:\((.{0,300}?)\) ?)?(?::|--? |$)(.*)")
_OPTIONAL = re.compile(r"(?:^|, ?)(optional|required|default\b.*)$")


class Entry(NamedTuple):
    description: str = ""
    type: str = ""
    optional: bool = False


class Docstring(NamedTuple):
    description: str
    entries: dict[str, Entry]


def parse_docstring(text: str, names: Collection[str]) -> Docstring:
    """`names` are the real parameters, which tell an entry from a wrapped line where indentation does not."""
    text = "\n".join(line.rstrip() for line in text.split("\n"))
    found = [match for style, sign in _SIGNS.items() if sign in text and (match := style.search(text))]
    if not found:
        return Docstring(text.strip(), {})
    entries: dict[str, Entry] = {}
    for match in found:
        entries |= _google(text, names) if match.re is _GOOGLE else _formal(text[match.start() :], match.re)
    return Docstring(text[: min(match.start() for match in found)].strip() or _summary(text, entries), entries)


def _summary(text: str, entries: dict[str, Entry]) -> str:
    """A docstring that only says `Returns: the time` is still a description."""
    return "" if entries else text.strip()


def _formal(text: str, style: re.Pattern[str]) -> dict[str, Entry]:
    from docstring_parser import ParseError, epydoc, numpydoc, rest

    parser = {_NUMPY: numpydoc, _SPHINX: rest, _EPYDOC: epydoc}[style]
    try:
        parameters = parser.parse("\n" + text).params
    except ParseError as error:
        raise ValueError(error) from None
    return {
        name.strip(" *\\"): _entry(each.description or "", each.type_name or "", bool(each.is_optional))
        for each in parameters
        for name in each.arg_name.split(",")
    }


def _google(text: str, names: Collection[str]) -> dict[str, Entry]:
    """Read here, since docstring-parser refuses the whole docstring for one flat list or one line with no colon."""
    found: dict[str, tuple[str, list[str]]] = {}
    heading = margin = None
    words: list[str] = []
    for line in filter(None, text.split("\n")):
        indent = len(line) - len(line.lstrip())
        section = _GOOGLE.match(line)
        entry = _ENTRY.match(" ".join(line.split()))
        known = entry is not None and entry[1] in names
        if section and (heading is None or indent <= heading or not known) and (margin is None or indent <= margin):
            heading, margin, words = indent if section["inputs"] else None, None, []
        elif heading is None:
            continue
        elif indent <= heading and not known and (margin != indent or line.endswith(":")):
            heading = margin = None
        elif entry and (margin is None or indent <= margin) and (known or (indent > heading and entry[3])):
            margin, words = indent, [entry[3]]
            found[entry[1]] = (entry[2] or "", words)
        else:
            words.append(line)
    return {name: _entry(" ".join(words), kind) for name, (kind, words) in found.items()}


def _entry(description: str, kind: str, optional: bool = False) -> Entry:
    kind = kind.strip()
    while note := _OPTIONAL.search(kind[:300]):
        kind, optional = kind[: note.start()], optional or note[1] != "required"
    return Entry(" ".join(description.split()), kind, optional)
