"""Syntax errors, in the words of the Bash that would run the script."""

import re
import subprocess
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from toolcrib.spec import CribError, Problem
from toolcrib.system.files import read_text
from toolcrib.system.programs import which

_COMPLAINT = re.compile(r"line (\d+): (?!warning)(.*)")


def check(scripts: Iterable[Path], env: Mapping[str, str]) -> list[Problem]:
    def check_one(path: Path) -> Problem | None:
        try:
            return error(path, read_text(path), env)
        except CribError as unreadable:
            return unreadable.problems[0]

    with ThreadPoolExecutor() as pool:
        return [problem for problem in pool.map(check_one, scripts) if problem]


def error(path: Path, text: str, env: Mapping[str, str]) -> Problem | None:
    """Have Bash parse a script, and run none of it."""
    bash = which("bash", env)
    if not bash:
        return None
    # The `shopt` that would turn these patterns on is not run either.
    patterns = ["-O", "extglob"] if "extglob" in text else []
    done = subprocess.run([bash, "--norc", *patterns, "-n"], input=text.encode(), capture_output=True, env={})
    found = _COMPLAINT.search(done.stderr.decode(errors="replace"))
    if not found:
        return None
    line = min(int(found[1]), len(text.splitlines()))
    return Problem(found[2][:200], path, line, "Look for a missing quote, bracket, fi or done, here or above.")
