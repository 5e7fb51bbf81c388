"""Gathering the assistant's context in a repository of 50,000 files."""

import os
import tempfile
import time
from itertools import count
from pathlib import Path

from bench.common import heading, medians, row, run
from toolcrib.chat.workspace import Workspace

FILES = 50_000
TARGET_MS = 300


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        git = ["git", "-C", folder, "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
        _fill(root)
        for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
            run([*git, *words])
        kept, numbers = Workspace(root, os.environ), count()

        def gather(workspace: Workspace) -> str:
            return workspace.instructions().text + workspace.describe()

        def after_a_new_file() -> None:
            (root / (name := f"new{next(numbers)}.py")).touch()
            assert name in gather(kept)

        times = medians(
            {
                "git status alone": lambda: run([*git, "status", "--short"]),
                "first time": lambda: gather(Workspace(root, os.environ)),
                "after a new file": after_a_new_file,
                "with nothing changed": lambda: gather(kept),
            },
            rounds=7,
        )
        heading(f"Workspace context, {FILES:,} files")
        for name, taken in times.items():
            row(name, taken, target=None if name.startswith("git") else TARGET_MS)
        row("size", len(gather(kept).encode()) / 1000, "kB")


def _fill(root: Path) -> None:
    (root / "AGENTS.md").write_text("Run the tests before you finish.\n")
    for number in range(FILES):
        path = root / f"package{number % 50}" / f"module{number // 50 % 50}" / f"file{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"VALUE = {number % 100}\n")
    time.sleep(1)  # Git reads again, at every status, any file that is as new as its index.
