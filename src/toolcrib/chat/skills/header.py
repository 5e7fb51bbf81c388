"""The front matter of a `SKILL.md`, in the Agent Skills form and in LLMTune's."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from toolcrib.spec import CribError, Problem
from toolcrib.system.files import decode

FILE = "SKILL.md"
HEADER_LIMIT = 16 << 10
_DESCRIPTION_LIMIT = 1024
_FENCED = re.compile(rb"(?:\xef\xbb\xbf)?\s*+---[ \t\r]*+\n(.*?)^---[ \t\r]*+$", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"([\w-]+):[ \t]+(.+)")
_WORD = re.compile(r"([^\s,(]+)(?:\([^()]*\))?")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Header(NamedTuple):
    """All that a skill may say of itself. How far it is trusted is not among that."""

    description: str
    name: str = ""
    arguments: tuple[str, ...] = ()
    allowed_tools: tuple[str, ...] | None = None
    for_user: bool = True
    for_model: bool = True


def read_header(data: bytes, path: Path) -> Header:
    """From the start of a file: the rest need not be there."""
    fenced = _fenced(data, path)
    data = fenced.string
    line = data.count(b"\n", 0, fenced.start(1))
    fields = _fields("\n" * line + decode(fenced[1], path), path)

    def wrong(key: str, wanted: str) -> CribError:
        at = re.search(rb"^%s[ \t]*:" % key.encode(), fenced[0], re.MULTILINE)
        return CribError(Problem(f"{key} must be {wanted}", path, data.count(b"\n", 0, at.start()) + 1 if at else line))

    def words(key: str) -> tuple[str, ...]:
        items = value if isinstance(value := fields.get(key, ""), list) else [value]
        items = [item.get("name") if isinstance(item, dict) else item for item in items]
        if not all(isinstance(item, str) for item in items):
            raise wrong(key, "a list of names")
        return tuple(dict.fromkeys(word for item in dict.fromkeys(items) for word in _WORD.findall(item)))

    def switch(key: str, default: bool) -> bool:
        if not isinstance(value := fields.get(key) or str(default), str) or value.lower() not in _BOOLEANS:
            raise wrong(key, "true or false")
        return _BOOLEANS[value.lower()]

    if not isinstance(description := fields.get("description"), str) or not description.strip():
        raise wrong("description", "text that says what the skill does, and when to use it")
    return Header(
        description=" ".join(description.split())[:_DESCRIPTION_LIMIT],
        name=name if isinstance(name := fields.get("name"), str) else "",
        arguments=words("arguments"),
        allowed_tools=words("allowed-tools") if fields.get("allowed-tools", "") != "" else None,
        for_user=switch("user-invocable", True),
        for_model=not switch("disable-model-invocation", False),
    )


def read_body(data: bytes, path: Path) -> str:
    return decode(data, path)[len(decode(_fenced(data, path)[0].rstrip(), path)) :].strip()


def check_text(data: bytes, path: Path) -> None:
    read_header(data, path)
    read_body(data, path)


def _fenced(data: bytes, path: Path) -> re.Match[bytes]:
    start = data[:HEADER_LIMIT]
    if fenced := _FENCED.match(start if b"\n" in start else start.replace(b"\r", b"\n")):
        return fenced
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        decode(data, path)
    fix = "Start it with a line of ---, a line with `description: ...`, and another line of ---."
    raise CribError(Problem(f"has no front matter in its first {HEADER_LIMIT >> 10} KB", path, 1, fix))


def _fields(text: str, path: Path) -> dict[str, Any]:
    lines = [line.rstrip().expandtabs(2) for line in text.split("\n")]
    try:
        try:
            fields = _load("\n".join(lines))
        except yaml.YAMLError:
            fields = _load("\n".join(map(_quoted, lines)))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise CribError(Problem(f"the front matter is not valid YAML: {error.problem}", path, line)) from None
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        raise CribError(Problem(f"the front matter is not valid YAML: {str(error).splitlines()[0]}", path)) from None
    return fields if isinstance(fields, dict) else {}


def _load(text: str) -> Any:
    return yaml.load(text, yaml.BaseLoader)  # Every scalar stays text, and no tag makes an object.


def _quoted(line: str) -> str:
    """Other programs take `description: Use when: ...` for text, so published skills are often written that way."""
    if not (field := _FIELD.fullmatch(line)):
        return line
    try:
        _load(line)
    except yaml.YAMLError:
        return "{}: '{}'".format(field[1], field[2].replace("'", "''"))
    return line
