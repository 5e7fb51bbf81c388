"""The processors. Each takes what is piped to it, its arguments as they were written, and the scope."""

import io
import json
import os
import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from toolcrib.chat import tools
from toolcrib.chat.templates import chance
from toolcrib.chat.templates.references import first_word
from toolcrib.chat.templates.scope import Scope
from toolcrib.chat.templates.values import Model, Offer, Value
from toolcrib.languages import LANGUAGES
from toolcrib.models.client import Cancelled
from toolcrib.runtime.call import call
from toolcrib.spec import Attachment, CribError, Json, Problem
from toolcrib.system.files import read_text

T = TypeVar("T")

_KINDS = {str: "text", Attachment: "an image", Offer: "a tool", Model: "a model"}
_PAIR = re.compile(r"(\$?[\w-]+)=(.*)", re.DOTALL)
_OURS_TO_SET = {"model", "messages", "input", "tools", "stream", "mcp_servers"}
_LINES = 20
_ARGUMENTS_LIMIT = 100_000


def head(value: Value | None, arguments: str, scope: Scope) -> Value:
    return "\n".join(_lines(value)[: _count(arguments, _LINES)])


def tail(value: Value | None, arguments: str, scope: Scope) -> Value:
    count = _count(arguments, _LINES)
    return value._replace(last=count) if isinstance(value, Model) else "\n".join(_lines(value)[-count:])


def slice_(value: Value | None, arguments: str, scope: Scope) -> Value:
    if not (given := re.fullmatch(r"(-?[1-9]\d{0,9})(?:\s+(-?[1-9]\d{0,9}))?", arguments)):
        raise CribError("takes a first line and perhaps a last, counted from 1, or back from -1")
    first, last = int(given[1]), int(given[2] or -1)
    return "\n".join(_lines(value)[first - (first > 0) : last + (last < 0) or None])


def linenum(value: Value | None, arguments: str, scope: Scope) -> Value:
    lines = _lines(value)
    return "\n".join(f"{number:<{len(str(len(lines)))}} | {line}" for number, line in enumerate(lines, 1))


def text(value: Value | None, arguments: str, scope: Scope) -> Value:
    # Any other tool's source is a file such as mcp.json, with its keys.
    if isinstance(value, Offer) and value.tool.language in LANGUAGES:
        return read_text(value.tool.source)
    return _as(str, value)


def init(value: Value | None, arguments: str, scope: Scope) -> Value | None:
    if value is not None:
        return value
    return scope.look_up(arguments[1:]) if arguments.startswith("@") else arguments


def resolve(value: Value | None, arguments: str, scope: Scope) -> Value:
    name = _as(str, value).strip()
    found = scope.look_up(name) if name else None
    return arguments or f"[{name} was not found]" if found is None else found


def mock(value: Value | None, arguments: str, scope: Scope) -> Value:
    scope.variables |= _pairs(arguments)
    return "" if value is None else value


def random(value: Value | None, arguments: str, scope: Scope) -> Value:
    return chance.draw(_words(arguments), lambda name: _file(name, scope))


def curry(value: Value | None, arguments: str, scope: Scope) -> Value:
    offer, values = _as(Offer, value), _pairs(arguments)
    name, description = values.pop("$name", offer.name), values.pop("$description", "")
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise CribError("takes a $name of up to 64 letters, digits, underscores and hyphens")
    return Offer(name, offer.tool.bind(tools.translate(offer.tool, values), description=description))


def proc(value: Value | None, arguments: str, scope: Scope) -> Value:
    name, rest = first_word(arguments)
    if not isinstance(offer := scope.look_up(name), Offer):
        raise CribError(f"finds no tool named {name!r}")
    parameters = offer.tool.parameters
    try:
        given = tools.translate(offer.tool, _pairs(rest))
    except CribError:
        given = {}
    # `proc sh CC=clang` is a command, though it looks like a pair.
    texts = [rest] if rest and not given.keys() & parameters["properties"].keys() else []
    given = {} if texts else given
    for free in [*texts, *([] if value is None else [_as(str, value)])]:
        names = [*tools.translate(offer.tool, {"text": ""}), *parameters.get("required", ())]
        if not (vacant := [name for name in names if name in parameters["properties"] and name not in given]):
            raise CribError(f"finds no parameter of {name} left to take the text")
        given[vacant[0]] = str(free)
    return _run(offer, given, scope)


def sh(value: Value | None, arguments: str, scope: Scope) -> Value:
    command = arguments if value is None else f"({arguments}\n) < <(printf '%s\\n' {shlex.quote(_as(str, value))})"
    return _run(_as(Offer, scope.offer("execute_command")), {"command": command}, scope)


def prop(value: Value | None, arguments: str, scope: Scope) -> Value:
    model, fields = _as(Model, value), _pairs(arguments)
    if taken := sorted(fields.keys() & _OURS_TO_SET):
        raise CribError(f"cannot set {taken[0]}")
    return model._replace(fields={**model.fields, **{name: _json_or_text(text) for name, text in fields.items()}})


def json_format(value: Value | None, arguments: str, scope: Scope) -> Value:
    schema = _json_or_text(_file(arguments, scope)) if arguments else {}
    if not isinstance(schema, dict):
        raise CribError(f"finds no JSON Schema in {arguments}")
    return _as(Model, value)._replace(schema=schema.get("schema", schema))


def log(value: Value | None, arguments: str, scope: Scope) -> Value:
    model, path = _as(Model, value), scope.folders[-1] / os.path.expanduser(arguments or "log.json")
    if Path(os.path.realpath(path)).suffix not in (".json", ".chat"):
        raise CribError("writes only to a .json or a .chat file")
    scope.permit("log", path)
    return model._replace(logs=(*model.logs, path))


def resize(value: Value | None, arguments: str, scope: Scope) -> Value:
    """Shrink an image to fit a square."""
    try:
        from PIL import Image, ImageOps
    except ImportError:
        raise CribError(Problem("needs Pillow", fix="Install toolcrib's `images` extra.")) from None
    image, side, data = _as(Attachment, value), _count(arguments, 1024), io.BytesIO()
    try:
        with Image.open(io.BytesIO(image.data), formats=["PNG", "JPEG", "WEBP", "GIF"]) as opened:
            opened.thumbnail((side, side))
            kind = "JPEG" if opened.format in ("JPEG", "MPO") else "PNG"
            ImageOps.exif_transpose(opened).save(data, kind)
    except (OSError, Image.DecompressionBombError) as error:
        raise CribError(f"cannot read the image: {error}") from None
    return Attachment(f"image/{kind.lower()}", data.getvalue())


PROCESSORS: dict[str, Callable[[Value | None, str, Scope], Value | None]] = {
    function.__name__.rstrip("_"): function
    for function in (
        *(head, tail, slice_, linenum, text, init, resolve, mock, random),
        *(curry, proc, sh, prop, json_format, log, resize),
    )
}
RUNNERS = {"proc", "sh"}
REPEATABLE = PROCESSORS.keys() - RUNNERS - {"random", "resize"}
"""These are applied again at each step. A reference that uses any other is worked out once."""


def _run(offer: Offer, arguments: Json, scope: Scope) -> Value:
    result = call(scope.crib, offer.tool, arguments, scope.caller._replace(for_model=True))
    if result.outcome == "cancelled":
        raise Cancelled("cancelled")
    if not result.ok:
        raise CribError("failed: " + "\n".join(json.loads(result.text).values()))
    said = result.text.removesuffix("\n")
    return [said, *result.attachments] if result.attachments else said


def _as(kind: type[T], value: Value | None) -> T:
    if not isinstance(value, kind):
        given = next((word for other, word in _KINDS.items() if isinstance(value, other)), "none")
        raise CribError(f"takes {_KINDS[kind]}, but was given {given}")
    return value


def _lines(value: Value | None) -> list[str]:
    return _as(str, value).removesuffix("\n").split("\n")


def _file(name: str, scope: Scope) -> str:
    if (value := scope.look_up(name.removeprefix("@"))) is None:
        raise CribError(f"finds no file named {name}")
    return _as(str, value)


def _count(arguments: str, default: int) -> int:
    if arguments and not re.fullmatch(r"[1-9]\d{0,9}", arguments):
        raise CribError(f"takes a whole number above 0, not {arguments!r}")
    return int(arguments or default)


def _words(arguments: str) -> list[str]:
    if len(arguments) > _ARGUMENTS_LIMIT:  # shlex takes quadratic time over a long word.
        raise CribError(f"takes at most {_ARGUMENTS_LIMIT:,} characters of arguments")
    try:
        return shlex.split(arguments)
    except ValueError as error:
        raise CribError(f"cannot read its arguments: {str(error).lower()}") from None


def _pairs(arguments: str) -> dict[str, str]:
    pairs = {}
    for word in _words(arguments):
        if not (pair := _PAIR.fullmatch(word)):
            raise CribError(Problem(f"takes NAME=VALUE, not {word!r}", fix="Put a value with spaces in quotes."))
        pairs[pair[1]] = pair[2]
    return pairs


def _json_or_text(written: str) -> Any:
    try:
        return json.loads(written)
    except (ValueError, RecursionError):
        return written
