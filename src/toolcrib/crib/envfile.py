"""A crib's `.env`."""

import io
import re
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from toolcrib.spec import CribError, Problem
from toolcrib.system.files import read_text
from toolcrib.system.home import Env

if TYPE_CHECKING:
    from dotenv.parser import Binding

# These decide what is trusted and where trust is stored. A tool may call a shim, which would take them for the user's.
_RESERVED = re.compile(r"TOOLCRIB_.*|XDG_.*|HOME|LLM_MCP_(NEED|SKIP)_CONFIRM|LLM_OUTPUT")
_VALUE_LIMIT = 1 << 17  # Linux starts no program with a longer one.
_SINGLE_QUOTED = re.compile(r"[^=]*=\s*'")


def read_dotenv(root: Path, env: Env) -> dict[str, str]:
    """Its variables. `${NAME}` is filled in from the real environment or a line above, except in single quotes."""
    values: dict[str, str] = {}
    lines = _lines(root)
    known = dict(env) if any("${" in line.original.string for line in lines) else {}
    for line in lines:
        if (name := line.key) and (value := line.value) is not None and _fits(line) and not _RESERVED.fullmatch(name):
            if "${" in value and not _SINGLE_QUOTED.match(line.original.string):
                from dotenv.variables import parse_variables

                parts = [part.resolve(known) for part in parse_variables(value)]
                if sum(map(len, parts)) > _VALUE_LIMIT:
                    message = f"{name} would be longer than the limit of {_VALUE_LIMIT:,} characters"
                    raise CribError(Problem(message, root / ".env", _number(line)))
                value = "".join(parts)
            values[name] = value
            known[name] = env.get(name, value)
    return values


def dotenv_problems(root: Path) -> list[Problem]:
    """What is wrong is said without the line's text, which may be a secret."""
    try:
        lines, problems = _lines(root), []
    except CribError as error:
        return error.problems
    for line in lines:
        number = _number(line)
        if line.error or (line.key and not _fits(line)):
            fix = "Write NAME=value, and close any quote."
            problems.append(Problem("this line cannot be read, and is ignored", root / ".env", number, fix, True))
        elif line.key and _RESERVED.fullmatch(line.key):
            fix = "Set it in your own environment."
            problems.append(Problem(f"a crib cannot set {line.key}", root / ".env", number, fix, True))
    return problems


def _fits(line: "Binding") -> bool:
    """Whether an environment can hold it."""
    return line.value is not None and "\0" not in f"{line.key}{line.value}" and "=" not in str(line.key)


def _number(line: "Binding") -> int:
    """The parser counts from the blank lines above it."""
    text = line.original.string
    return line.original.line + text[: len(text) - len(text.lstrip())].count("\n")


def _lines(root: Path) -> "tuple[Binding, ...]":
    path = root / ".env"
    # A virtual environment is sometimes named .env too.
    return _parse(read_text(path)) if path.is_file() else ()


@lru_cache(maxsize=8)
def _parse(text: str) -> "tuple[Binding, ...]":
    from dotenv.parser import parse_stream

    return tuple(parse_stream(io.StringIO(text)))
