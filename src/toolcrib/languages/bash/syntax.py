"""Syntax errors, in the words of the Bash that would run the script."""

import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from toolcrib.spec import CribError, Problem
from toolcrib.system.files import read_text
from toolcrib.system.programs import which

_COMPLAINT = re.compile(r"line (\d+): (?!warning)(.*)")


def check(paths: Iterable[Path], env: Mapping[str, str]) -> Iterator[Problem]:
    """Check scripts that have been read, and so leave no quote or bracket open for the next to close."""
    scripts = []
    for path in paths:
        try:
            scripts.append((path, read_text(path)))
        except CribError as unreadable:
            yield from unreadable.problems
    for extglob in (False, True):
        yield from _search([(path, text) for path, text in scripts if ("extglob" in text) == extglob], env)


def _search(scripts: list[tuple[Path, str]], env: Mapping[str, str]) -> Iterator[Problem]:
    """One Bash parses them all together. Only a fault costs more, as the lot is halved to find it."""
    if len(scripts) == 1:
        yield from filter(None, [error(*scripts[0], env)])
    elif scripts and error(Path(), "".join(f"{{ :\n{text}\n\n}}\n" for _, text in scripts), env):
        yield from _search(scripts[: len(scripts) // 2], env)
        yield from _search(scripts[len(scripts) // 2 :], env)


def error(path: Path, text: str, env: Mapping[str, str]) -> Problem | None:
    """Have Bash parse a script, and run none of it."""
    bash = which("bash", env)
    if not bash:
        return None
    # The `shopt` that would turn these patterns on is not run either.
    patterns = ["-O", "extglob"] if "extglob" in text else []
    # From a pipe, Bash would read a byte at a time.
    with tempfile.TemporaryFile() as file:
        file.write(text.encode())
        file.seek(0)
        done = subprocess.run([bash, "--norc", *patterns, "-n"], stdin=file, capture_output=True, env={})
    found = _COMPLAINT.search(done.stderr.decode(errors="replace"))
    if not found:
        return None
    line = min(int(found[1]), text.rstrip("\n").count("\n") + 1)
    return Problem(found[2][:200], path, line, "Look for a missing quote, bracket, fi or done, here or above.")
