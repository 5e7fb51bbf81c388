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
_SINGLE_QUOTED = re.compile(r"[^=]*=\s*'")


def read_dotenv(root: Path, env: Env) -> dict[str, str]:
    """Its variables. `${NAME}` is filled in from the real environment or a line above, except in single quotes."""
    values: dict[str, str] = {}
    for line in _lines(root):
        if line.key and line.value is not None and "\0" not in line.value and not _RESERVED.fullmatch(line.key):
            value = line.value
            if "${" in value and not _SINGLE_QUOTED.match(line.original.string):
                from dotenv.variables import parse_variables

                value = "".join(part.resolve({**values, **env}) for part in parse_variables(value))
            values[line.key] = value
    return values


def dotenv_problems(root: Path) -> list[Problem]:
    """What is wrong is said without the line's text, which may be a secret."""
    try:
        lines, problems = _lines(root), []
    except CribError as error:
        return error.problems
    for line in lines:
        text = line.original.string
        number = line.original.line + text[: len(text) - len(text.lstrip())].count("\n")
        if line.error or (line.key and line.value is None):
            fix = "Write NAME=value, and close any quote."
            problems.append(Problem("this line cannot be read, and is ignored", root / ".env", number, fix, True))
        elif line.key and _RESERVED.fullmatch(line.key):
            fix = "Set it in your own environment."
            problems.append(Problem(f"a crib cannot set {line.key}", root / ".env", number, fix, True))
    return problems


def _lines(root: Path) -> "tuple[Binding, ...]":
    path = root / ".env"
    # A virtual environment is sometimes named .env too.
    return _parse(read_text(path)) if path.is_file() else ()


@lru_cache(maxsize=8)
def _parse(text: str) -> "tuple[Binding, ...]":
    from dotenv.parser import parse_stream

    return tuple(parse_stream(io.StringIO(text)))
