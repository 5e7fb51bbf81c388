"""The stock's file tools on a file of 100 MB and a tree of 50,000 files, through their shims."""

import json
import shutil
import subprocess
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path

from bench.common import heading, make_crib, medians, peak_memory, row, run

TOOLS = "fs_append fs_cat fs_glob fs_grep fs_ls fs_patch fs_rm fs_write"
TRUSTED = {"TOOLCRIB_TRUST": "*"}
LINE = "2024-05-01T12:00:00Z INFO request {:08} was served from the cache in 12 ms\n"
LINES = 100_000_000 // len(LINE.format(0))
SOURCE = "".join(f"def step_{number}(value):\n    return value + {number}\n\n\n" for number in range(60))
LAST = LINE.format(LINES - 1).strip()

BIG_FILE: dict[str, tuple[str, dict[str, object]]] = {
    "fs_cat, from the start": ("fs_cat", {"path": "big.log"}),
    "fs_cat, the last 20 lines": ("fs_cat", {"path": "big.log", "start_line": -20}),
    "fs_grep": ("fs_grep", {"path": "big.log", "pattern": "needle"}),
    "fs_patch, at the end": ("fs_patch", {"path": "big.log", "contents": f"@@\n {LAST}\n+one more\n"}),
    "fs_append": ("fs_append", {"path": "big.log", "contents": "one more"}),
}
TREE: dict[str, tuple[str, dict[str, object]]] = {
    "fs_ls": ("fs_ls", {"path": "tree"}),
    "fs_glob, one file fits": ("fs_glob", {"path": "tree", "pattern": "*.md"}),
    "fs_glob, all fit": ("fs_glob", {"path": "tree", "pattern": "*.py"}),
    "fs_grep": ("fs_grep", {"path": "tree", "pattern": "needle"}),
}
SEARCHES = {
    "100 MB, a word": ("big.log", "needle"),
    "100 MB, a regular expression": ("big.log", r"\w+ \d{9}"),
    "50,000 files, one matches": ("tree", "needle"),
    "50,000 files, all match": ("tree", "step_7"),
}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        shims = make_crib(Path(scratch, "crib"), {"tools.txt": TOOLS.replace(" ", "\n")}) / "bin"
        Path(scratch, "work").mkdir()
        with chdir(Path(scratch, "work")):
            _lay_out()
            for title, calls in {"A file of 100 MB": BIG_FILE, "A tree of 50,000 files": TREE}.items():
                heading(title)
                for name, (tool, arguments) in calls.items():
                    argv = [str(shims / tool), json.dumps(arguments)]
                    row(name, medians({name: partial(run, argv, TRUSTED)}, 3, pause=0.2)[name])
                    row(
                        "  peak memory of any one process, with no host",
                        peak_memory(argv, {**TRUSTED, "TOOLCRIB_HOST": "0"}),
                        "MB",
                    )
            _beside_ripgrep(shims / "fs_grep")
            heading("Removing and replacing them")
            for tool, arguments in {"fs_write": {"path": "big.log", "contents": ""}, "fs_rm": {"path": "tree"}}.items():
                job = partial(run, [shims / tool, json.dumps(arguments)], TRUSTED)
                row(tool, medians({tool: job}, 1, warm_up=0)[tool])


def _lay_out() -> None:
    with open("big.log", "w") as file:
        file.writelines(map(LINE.format, range(LINES)))
        file.write("the needle\n")
    for number in range(50_000):
        path = Path("tree", f"package_{number // 1000}", f"part_{number // 50}", f"module_{number}.py")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(SOURCE)
    Path("tree/package_49/notes.md").write_text("the needle\n")
    Path("tree/.gitignore").write_text("__pycache__/\n*.pyc\n/build\n")


def _beside_ripgrep(shim: Path) -> None:
    if not shutil.which("rg"):
        return
    heading("fs_grep, as a whole call, beside ripgrep")
    for name, (path, pattern) in SEARCHES.items():
        jobs = {
            "ours": partial(run, [shim, json.dumps({"path": path, "pattern": pattern})]),
            "rg": partial(subprocess.run, ["rg", "--no-config", "-n", pattern, path], capture_output=True),
        }
        times = medians(jobs, 7, pause=0.2)
        row(name, times["ours"], ratio=times["ours"] / times["rg"], target=2)
