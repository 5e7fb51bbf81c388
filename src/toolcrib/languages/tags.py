"""The `@env` and `@meta` tags, which read the same in every language."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from toolcrib.spec import Example, Meta, Problem, Variable
from toolcrib.spec.problem import did_you_mean

_TAG = re.compile(r"@(env|meta)(?:[\s:]+|$)(.*)", re.DOTALL)
_ENV = re.compile(
    r"""(?P<name>[A-Za-z_]\w*) (?P<required>!)?
        (?: =(?P<default>"[^"]*"|'[^']*'|\S*) | \[(?P<first>=)?(?P<choices>[^\]]+)\] )?
        (?:\s+(?P<text>.*))?""",
    re.VERBOSE | re.DOTALL,
)
_SWITCHES = {"read-only": "read_only", "terminal": "terminal", "no-secrets": "no_secrets"}
_KEYS = [*_SWITCHES, "confirm", "path", "timeout", "require-tools", "example"]
_ARGC_KEYS = {
    *("version", "author", "dotenv", "symbol", "binname", "man-section"),
    *("default-subcommand", "inherit-flag-options", "combine-shorts", "external-subcommands"),
}


def read_tags(
    comments: Iterable[tuple[int, str]], path: Path, inherited: Meta | None = None
) -> tuple[Meta, list[Problem]]:
    """Add the tags among some comment lines, each given as its number and its text without comment marks."""
    meta, problems = inherited or Meta(), []
    for line, text in comments:
        if tag := _TAG.match(text.strip()):
            try:
                meta = _add_env(meta, tag[2]) if tag[1] == "env" else _add_meta(meta, tag[2])
            except ValueError as error:
                problems.append(Problem(error.args[0], path, line, *error.args[1:]))
    return meta, problems


def _add_env(meta: Meta, text: str) -> Meta:
    found = _ENV.fullmatch(text)
    if not found:
        raise ValueError("cannot read this @env tag", "Write @env NAME, @env NAME! or @env NAME=default, then text.")
    choices = tuple(_unquoted(choice) for choice in found["choices"].split("|")) if found["choices"] else ()
    default = choices[0] if found["first"] else found["default"] and _unquoted(found["default"])
    variable = Variable(found["name"], found["text"] or "", bool(found["required"]), default, choices)
    return meta._replace(env=(*(other for other in meta.env if other.name != variable.name), variable))


def _unquoted(word: str) -> str:
    return word[1:-1] if len(word) > 1 and word[0] == word[-1] and word[0] in "'\"" else word


def _add_meta(meta: Meta, text: str) -> Meta:
    key, value = [*text.split(None, 1), "", ""][:2]
    words = tuple(value.replace(",", " ").split())
    if key in _SWITCHES:
        return meta._replace(**{_SWITCHES[key]: True})  # type: ignore[arg-type]
    if key == "confirm":
        return meta._replace(confirm=True, diff=words == ("diff",))
    if key == "example":
        return meta._replace(examples=(*meta.examples, _example(value)))
    if key == "timeout":
        if not re.fullmatch(r"\d{1,8}(\.\d+)?", value):
            raise ValueError(f"the timeout {value!r} is not a number of seconds", "Write @meta timeout 30; 0 is none.")
        return meta._replace(timeout=float(value))
    if key in ("path", "require-tools") and not words:
        raise ValueError(f"@meta {key} names nothing", f"Write @meta {key} NAME.")
    if key == "path":
        return meta._replace(paths=tuple(dict.fromkeys(meta.paths + words)))
    if key == "require-tools":
        return meta._replace(programs=tuple(dict.fromkeys(meta.programs + words)))
    if key in _ARGC_KEYS:
        return meta
    # argc ignores keys that it does not know, but a misspelt `confirm` must not pass for a harmless note.
    meant = did_you_mean(key.lower(), _KEYS)
    raise ValueError(f"there is no tag @meta {key}", meant or f"The tags are: {', '.join(_KEYS)}.", not meant)


def _example(text: str) -> Example:
    try:
        arguments, end = json.JSONDecoder().raw_decode(text)
    except (ValueError, RecursionError):
        arguments, end = None, 0
    rest = text[end:].strip()
    if not isinstance(arguments, dict) or (rest and not rest.startswith("=>")):
        raise ValueError("cannot read this example", 'Write @meta example {"name": "Ada"} => Hello, Ada')
    return Example(arguments, rest[2:].strip())
