"""The `@option`, `@flag` and `@arg` tags."""

import math
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from toolcrib.languages.bash.sections import Tag
from toolcrib.languages.tags import unquoted
from toolcrib.spec import Json, Problem

_QUOTED = r""" "[^"]*+" | '[^']*+' """
_CHOICE = rf"""[ \t]*+ (?:{_QUOTED})? [^|\]]*+"""
_BODY = rf"""
    (?P<modifier>[!~]|[*+][,:;@|/]?)?
    (?: =`(?P<default_from>[\w:.-]+)` | =(?P<default>{_QUOTED}|\S*)
      | \[\??`(?P<choices_from>[\w:.-]+)`\] | \[(?P<first>=)?(?P<choices>(?>{_CHOICE})(?>\|{_CHOICE})*+)\] )?
    (?:[ \t]+\$(?P<binding>\$|[A-Z_][A-Z0-9_]*)(?!\S))?
    (?P<notations>(?:[ \t]+<[^>]*+>)*+)
    (?:\s+(?P<text>.*))?"""
_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.:@-]*+"
_OPTION = re.compile(rf"(?:-\w[ \t]+(?=-))?(?P<dashes>--?)(?P<name>{_NAME}){_BODY}", re.VERBOSE | re.DOTALL)
_ARG = re.compile(rf"(?P<dashes>)(?P<name>{_NAME}){_BODY}", re.VERBOSE | re.DOTALL)
_CHOICES = re.compile(rf"(?:^|\|)({_CHOICE})", re.VERBOSE)
_TYPES = {"<INT>": "integer", "<NUM>": "number"}
_FORMS = {
    "option": "Write @option --name, then any of ! * + =default [a|b], then <INT> or <NUM>, then text.",
    "flag": "Write @flag --name, then text. A flag is never required and has no default.",
    "arg": "Write @arg name, then any of ! * + =default [a|b], then <INT> or <NUM>, then text.",
}


class Parameter(NamedTuple):
    key: str
    """Its name for a model."""
    schema: Json
    required: bool
    passing: Json
    """How `job` hands it to the script."""
    choices_from: str | None


def parameters(tags: list[Tag], path: Path, problems: list[Problem]) -> list[Parameter]:
    """The parameters that some tags declare. What is wrong with them is added to `problems`."""
    found: dict[str, Parameter] = {}
    for tag in tags:
        if tag.name not in _FORMS:
            continue
        try:
            new = _parameter(tag.name, tag.text)
        except ValueError as error:
            message, fix = error.args
            problems.append(Problem(message, path, tag.line, fix))
            continue
        if found.setdefault(new.passing["variable"], new) is not new:
            problems.append(Problem(f"{new.key} is declared twice", path, tag.line, "Remove or rename one of them."))
        if new.choices_from:
            message = f"any value is accepted for {new.key}, because a build does not run {new.choices_from}"
            problems.append(Problem(message, path, tag.line, "List the choices, as in [a|b].", warning=True))
    return list(found.values())


def _parameter(tag: str, text: str) -> Parameter:
    found = (_ARG if tag == "arg" else _OPTION).fullmatch(text)
    flag = tag == "flag"
    if not found or (flag and (found["modifier"] not in (None, "*") or found["default"] or found["choices"])):
        raise ValueError(f"cannot read this @{tag} tag", _FORMS[tag])
    name, modifier = found["name"], found["modifier"] or " "
    many = modifier[0] in "*+~" and not flag
    kind = "boolean" if flag else _TYPES.get(found["notations"].lstrip()[:5], "string")
    choices = [unquoted(choice.strip()) for choice in _CHOICES.findall(found["choices"] or "") if choice]
    default = choices[0] if found["first"] and choices else found["default"] and unquoted(found["default"])

    schema: Json = {"type": kind}
    if choices:
        schema["enum"] = [_typed(choice, kind) for choice in dict.fromkeys(choices)]
    if many:
        schema = {"type": "array", "items": schema}
    if description := (found["text"] or "").strip():
        schema["description"] = description
    if default or (default is not None and kind == "string"):
        schema["default"] = [_typed(default, kind)] if many else _typed(default, kind)
    required = modifier[0] in "!+" and default is None
    if required and many:
        schema["minItems"] = 1

    key, identifier = name.replace("-", "_"), re.sub(r"\W", "_", name)
    passing = {
        "key": key,
        "variable": f"argc_{identifier}",
        "switch": found["dashes"] and found["dashes"] + name,
        "flag": flag,
        "many": many,
        "separator": modifier[1:],
        "binding": identifier.upper() if found["binding"] == "$" else found["binding"] or "",
        "default": default,
        "default_from": found["default_from"],
    }
    return Parameter(key, schema, required, passing, found["choices_from"])


def _typed(word: str, kind: str) -> Any:
    if kind == "string":
        return word
    with suppress(ValueError):
        return int(word)
    with suppress(ValueError):
        if kind == "number" and math.isfinite(float(word)):
            return float(word)
    raise ValueError(f"{word[:40]!r} is not of the type {kind}", "Change the value, or take away <INT> or <NUM>.")
