"""What is wrong, where, and how to mend it."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class Problem(NamedTuple):
    message: str
    path: Path | None = None
    line: int = 0
    fix: str = ""
    warning: bool = False

    def __str__(self) -> str:
        return self.seen_from(os.getcwd())

    def seen_from(self, folder: str | Path) -> str:
        """With its path relative to a folder that holds it."""
        place = ""
        if self.path:
            place = str(self.path).removeprefix(f"{folder}/" if folder else "")
            place += f":{self.line}: " if self.line else ": "
        return f"{place}{'warning: ' * self.warning}{self.message}" + (f"\n  {self.fix}" if self.fix else "")


class CribError(Exception):
    """A failure that is shown as it is worded, with no traceback."""

    def __init__(self, *problems: Problem | str) -> None:
        super().__init__(*problems)
        self.problems = [Problem(p) if isinstance(p, str) else p for p in problems]

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))

    def seen_from(self, folder: str | Path) -> str:
        return "\n".join(problem.seen_from(folder) for problem in self.problems)


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A question that names the nearest choice, or nothing when none is near."""
    import difflib

    near = difflib.get_close_matches(word[:200], list(choices), n=1)
    return f"Did you mean {near[0]}?" if near else ""
