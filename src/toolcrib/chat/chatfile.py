"""The grammar of `.chat` files. Whatever is written reads back the same."""

import json
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from toolcrib.models import Call

Role = Literal["system", "user", "assistant", "tool_call", "tool_result", "comment", "error", "audio"]

SHORT: dict[Role, str] = {
    "system": "s",
    "user": "u",
    "assistant": "a",
    "tool_call": "tc",
    "tool_result": "tr",
    "comment": "c",
    "error": "err",
    "audio": "au",
}
_ROLES = {spelling: role for role, short in SHORT.items() for spelling in (role, short)}

_HEADER = rf"({'|'.join(_ROLES)})[ \t]*+(?:\(([^()\n]*+)\)[ \t]*+)?:"
_HEADERS = re.compile(f"^{_HEADER}", re.MULTILINE)
_LIKE_A_HEADER = re.compile(rf"^(?=\\*+{_HEADER})", re.MULTILINE)
_ESCAPED_HEADER = re.compile(rf"^\\(?=\\*+{_HEADER})", re.MULTILINE)
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]|\\(?=<U\+[0-9A-F]{4}>)")
_SPELLED = re.compile(r"\\<U\+([0-9A-F]{4})>")

_STRING = r'"(?:[^"\\]|\\.)*+"?'
_NAME = re.compile(r"[\w@:.-]+")
_FIRST_WORD = re.compile(rf"({_STRING}|[^\s{{]*)")
_LOOSE = re.compile(rf"{_STRING}|'((?:[^'\\]|\\.)*+)'?|([\w$-]++)(\s*+:)?|,(?=\s*+[}}\]])")


class Entry(NamedTuple):
    """A header and its body."""

    role: Role
    text: str
    """For `system`, `user` and `comment` this is a template, in which `@` is still to be read."""
    speaker: str = ""
    line: int = 0
    """Where its text begins."""
    call: Call | None = None
    """For a `tool_call`, in place of the text."""


def parse(source: str) -> tuple[Entry, list[Entry]]:
    """What comes before the first header, as a comment, and the entries."""
    source = source.replace("\r", "\n")  # One that is part of a message is spelled out.
    headers = list(_HEADERS.finditer(source))
    starts = [(None, 0), *((header, header.end()) for header in headers)]
    ends = [*(header.start() for header in headers), len(source)]
    entries, line = [], 1
    for (header, start), end in zip(starts, ends, strict=True):
        role, speaker = (_ROLES[header[1]], (header[2] or "").strip()) if header else ("comment", "")
        body = source[start:end]
        begins = line + body.count("\n", 0, len(body) - len(body.lstrip()))
        line += body.count("\n")
        if role == "tool_call":
            entries.append(Entry(role, "", speaker, begins, _read_call(body)))
        else:
            entries.append(Entry(role, _unquote(body, role), speaker, begins))
    return entries[0], entries[1:]


def write(entries: Iterable[Entry], *, short: bool = False) -> str:
    """Text to add at the start of a line."""
    written = []
    for entry in entries:
        header = (SHORT[entry.role] if short else entry.role) + (f"({entry.speaker})" if entry.speaker else "")
        body = _write_call(entry.call) if entry.call else _quote(entry.text, entry.role)
        beside = body and (short or entry.role in ("tool_call", "comment"))
        text = f"{header}: {body}" if beside else f"{header}:\n{body}"
        written.append(text.removesuffix("\n") + ("\n" if short or entry.role == "tool_call" else "\n\n"))
    return "".join(written)


def is_short(source: str) -> bool:
    first = _HEADERS.search(source)
    return first is not None and first[1] not in SHORT


# Each escape adds a backslash, to text that has one already too, so that taking one away always undoes it.


def _quote(text: str, role: Role) -> str:
    text = _spell(text)
    if role in ("tool_call", "tool_result"):  # Tune escapes each @ in these.
        text = text.replace("\\@", "\\\\@")
    text = _LIKE_A_HEADER.sub(r"\\", text)
    # A body is trimmed when it is read, so a backslash guards white space at either end.
    return "\\" * text.lstrip("\\")[:1].isspace() + text + "\\" * text.rstrip("\\")[-1:].isspace()


def _unquote(body: str, role: Role) -> str:
    text = body.strip()
    if "\\" not in text:
        return text
    text = text[text.lstrip("\\")[:1].isspace() : len(text) - text.rstrip("\\")[-1:].isspace()]
    text = _ESCAPED_HEADER.sub("", text)
    if role in ("tool_call", "tool_result"):
        text = text.replace("\\@", "@")
    return _unspell(text)


def _spell(text: str) -> str:
    """Name the characters that an editor or a terminal would not leave alone."""
    return _UNWRITABLE.sub(lambda found: f"\\<U+{ord(found[0]):04X}>", text)


def _unspell(text: str) -> str:
    return _SPELLED.sub(lambda found: chr(int(found[1], 16)), text)


def _write_call(call: Call) -> str:
    """The name and an object, with `text` below them. What is no name or no object is written as a JSON string."""
    name = call.name if _NAME.fullmatch(call.name) else json.dumps(call.name, ensure_ascii=False)
    arguments = _object(call.arguments)
    text = ""
    if arguments is None:
        written = json.dumps(call.arguments, ensure_ascii=False)
    elif isinstance(arguments.get("text"), str) and arguments["text"]:
        text = "\n" + _quote(str(arguments.pop("text")), "tool_call")
        written = json.dumps(arguments, ensure_ascii=False)
    else:
        written = call.arguments.strip().replace("\n", " ").replace("\r", " ")
    return _spell(f"{name} {written}" if arguments != {} else name) + text


def _read_call(body: str) -> Call:
    first, _, rest = body.strip().partition("\n")
    _, name, written = _FIRST_WORD.split(_unspell(first), maxsplit=1)
    written = written.strip() or "{}"
    if written.startswith('"'):
        return Call(_string(name), _string(written))
    arguments = _object(written)
    if arguments is None and (arguments := _object(tightened := _LOOSE.sub(_tighten, written))) is not None:
        written = tightened
    if text := _unquote(rest, "tool_call"):
        whole = f"{written}\n{text}"  # An object may also be spread over lines.
        written = whole if arguments is None else json.dumps({**arguments, "text": text}, ensure_ascii=False)
    return Call(_string(name), written)


def _tighten(token: re.Match[str]) -> str:
    """JSON for what people type: bare keys, single quotes and a last comma."""
    single, word, colon = token.groups()
    if single is not None:
        return '"' + re.sub(r'\\.|"', lambda s: {"\\'": "'", '"': '\\"'}.get(s[0], s[0]), single) + '"'
    return f'"{word}":' if colon else "" if token[0] == "," else token[0]


def _object(text: str) -> dict[str, object] | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _string(text: str) -> str:
    try:
        return str(json.loads(text)) if text.startswith('"') else text
    except ValueError:
        return text
