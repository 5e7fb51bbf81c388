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
    said, problems = [inherited or Meta()], []
    for line, text in comments:
        if tag := _TAG.match(text.strip()):
            try:
                said.append(_env(tag[2]) if tag[1] == "env" else _meta(tag[2]))
            except ValueError as error:
                problems.append(Problem(error.args[0], path, line, *error.args[1:]))
    return _together(said) if said[1:] else said[0], problems


def unquoted(word: str) -> str:
    return word[1:-1] if len(word) > 1 and word[0] == word[-1] and word[0] in "'\"" else word


def _together(said: list[Meta]) -> Meta:
    """Lists add up. Of two tags about one thing, the later counts."""
    return Meta(
        env=tuple({variable.name: variable for meta in said for variable in meta.env}.values()),
        programs=tuple(dict.fromkeys(program for meta in said for program in meta.programs)),
        paths=tuple(dict.fromkeys(path for meta in said for path in meta.paths)),
        examples=tuple(example for meta in said for example in meta.examples),
        timeout=next((meta.timeout for meta in reversed(said) if meta.timeout is not None), None),
        diff=next((meta.diff for meta in reversed(said) if meta.confirm), False),
        **{switch: any(getattr(meta, switch) for meta in said) for switch in ("confirm", *_SWITCHES.values())},
    )


def _env(text: str) -> Meta:
    found = _ENV.fullmatch(text)
    if not found:
        raise ValueError("cannot read this @env tag", "Write @env NAME, @env NAME! or @env NAME=default, then text.")
    choices = tuple(unquoted(choice) for choice in found["choices"].split("|")) if found["choices"] else ()
    default = choices[0] if found["first"] else found["default"] and unquoted(found["default"])
    return Meta(env=(Variable(found["name"], found["text"] or "", bool(found["required"]), default, choices),))


def _meta(text: str) -> Meta:
    key, value = [*text.split(None, 1), "", ""][:2]
    words = tuple(value.replace(",", " ").split())
    if key in _SWITCHES:
        return Meta(**{_SWITCHES[key]: True})  # type: ignore[arg-type]
    if key == "confirm":
        return Meta(confirm=True, diff=words == ("diff",))
    if key == "example":
        return Meta(examples=(_example(value),))
    if key == "timeout":
        if not re.fullmatch(r"\d{1,8}(\.\d+)?", value):
            raise ValueError(f"the timeout {value!r} is not a number of seconds", "Write @meta timeout 30; 0 is none.")
        return Meta(timeout=float(value))
    if key in ("path", "require-tools") and not words:
        raise ValueError(f"@meta {key} names nothing", f"Write @meta {key} NAME.")
    if key == "path":
        return Meta(paths=words)
    if key == "require-tools":
        return Meta(programs=words)
    if key in _ARGC_KEYS:
        return Meta()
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
