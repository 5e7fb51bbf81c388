"""One call, as launcher.sh loads it: our assignments, the script's, then their long words, each ended by a NUL."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from toolcrib.spec import CribError, Json, Tool
from toolcrib.system.files import decode, read_bytes

APPROVED = Path(__file__).with_name("approved.sh")
# The surrogates that are left out stand for bytes, in a file name that is not UTF-8.
_UNHOLDABLE = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")
_LONG = 1000
"""Bash reads a plain word ten times as fast as a quoted one."""

Edit = tuple[int, int, str]
"""The start and end of a stretch of the script, and what to run in its place."""

Variables = dict[str, str | list[str]]


def job(tool: Tool, arguments: Json, env: Mapping[str, str]) -> bytes:
    variables: Variables = {}
    argv = [tool.function] if tool.details["subcommand"] else []
    positionals: list[str] = []
    computed = []
    skipped = 0
    for parameter in tool.details["parameters"]:
        name, switch = parameter["variable"], parameter["switch"]
        given = _words(parameter["key"], arguments.get(parameter["key"]), flag=parameter["flag"])
        words = given if parameter["key"] in arguments else _fallback(parameter, env)
        if separator := parameter["separator"]:
            words = [part for word in words for part in word.split(separator)]
        if words:
            variables[name] = words if parameter["many"] else words[0]
        elif parameter["default_from"]:
            computed.append(f"{name}=$({parameter['default_from']})")
        if switch:
            argv += [switch] * len(given) if parameter["flag"] else [part for word in given for part in (switch, word)]
        elif words:
            # Empty words hold the places of the positionals that were left out before this one.
            positionals += [""] * skipped + words
            skipped = 0
        else:
            skipped += 1
    variables |= {"argc__fn": tool.function, "argc__positionals": positionals}
    settings: Variables = {
        "_toolcrib_argv": argv + positionals,
        "_toolcrib_defaults": "\n".join(computed),
        "_toolcrib_calls_itself": "1" * tool.details["calls_itself"],
        "_toolcrib_only_eval": "1" * tool.details["only_eval"],
        "_toolcrib_approved": str(APPROVED),
        "_toolcrib_text": _edited(tool),
    }
    long: dict[str, int] = {}
    code = ["".join(_assignments(each, long)) for each in (settings, variables)]
    return "\0".join([*code, *long, ""]).encode(errors="surrogateescape")


def _words(key: str, value: object, *, flag: bool) -> list[str]:
    if flag:
        return ["1"] if value else []
    words = [] if value is None else [str(item) for item in value] if isinstance(value, list) else [str(value)]
    for word in words:
        if found := _UNHOLDABLE.search(word):
            what = "a NUL character" if found[0] == "\0" else "half of a surrogate pair"
            raise CribError(f"{key} holds {what}, which a Bash tool cannot be given")
    return words


def _fallback(parameter: Json, env: Mapping[str, str]) -> list[str]:
    value = env.get(parameter["binding"], parameter["default"])
    return _words(parameter["key"], value in ("1", "true") if parameter["flag"] else value, flag=parameter["flag"])


def _edited(tool: Tool) -> str:
    """The text to run in place of the script; nothing, when Bash can run the file as it is."""
    data = read_bytes(tool.source)
    text = decode(data, tool.source)
    if not tool.details["edits"] and text.encode() == data:
        return ""
    parts, done = [], 0
    for start, end, new in sorted([*tool.details["edits"], *tool.details["edits_in_copy"]]):
        if start >= done:
            # Line breaks are kept, so that errors name the right line.
            parts += [text[done:start], new, "\\\n" * text.count("\n", start, end)]
            done = end
    return "".join(parts) + text[done:]


def _assignments(variables: Variables, long: dict[str, int]) -> Iterator[str]:
    for name, value in variables.items():
        if isinstance(value, str):
            yield f"{name}={_word(value, long)}\n"
        else:
            # Old Bash spoils some bytes in name=(...), and seeks each item's place from the start: hence last first.
            yield f"{name}=()\n"
            yield from (f"{name}[{index}]={_word(value[index], long)}\n" for index in reversed(range(len(value))))


def _word(text: str, long: dict[str, int]) -> str:
    """What Bash reads back as exactly this text. It is printable ASCII with no quote inside, in any locale."""
    if len(text) > _LONG and "\x01" not in text and "\x7f" not in text:  # Old Bash's `read` spoils those two.
        return f"$_toolcrib_long{long.setdefault(text, len(long))}"
    escaped = text.encode(errors="surrogateescape").decode("latin-1").encode("unicode_escape").decode()
    return "$'" + escaped.replace("'", "\\x27") + "'"
