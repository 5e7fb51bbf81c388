"""Building and checking cribs of 300 and 3,000 tools, a third in each language."""

import os
import shutil
import tempfile
import time
from functools import partial
from pathlib import Path

from bench.calls import ARGUMENTS, BASH, JAVASCRIPT, PYTHON
from bench.common import BARE_PYTHON, TOOLCRIB, heading, make_crib, medians, row, run

SCRIPTS = [(".py", PYTHON), (".sh", BASH), (".js", JAVASCRIPT)]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (_crib(Path(scratch, str(size)), size) for size in (300, 3000))
        build, check = (partial(run, [TOOLCRIB, "-C", small, command]) for command in ("build", "check"))

        def edit_and_build() -> None:
            (small / "tools/tool_0.py").write_text(PYTHON.replace("Echo", f"Echo {time.time()}"))
            build()

        heading("300 tools")
        unit = medians({"": partial(run, BARE_PYTHON)}, 40)[""]
        row("python -IS -c pass", unit)
        fresh = _from_nothing(small, 7)
        row("build from nothing", fresh, ratio=fresh / unit, target=65)
        times = medians({"build with one changed": edit_and_build, "check": check}, 7)
        for (name, taken), target in zip(times.items(), (25, 60), strict=True):
            row(name, taken, ratio=taken / unit, target=target)
        heading("3,000 tools, against 300")
        taken = _from_nothing(large, 3)
        row("build from nothing", taken, ratio=taken / fresh, target=10)
        for title, env in (("warm call", {}), ("call with no host", {"TOOLCRIB_HOST": "0"})):
            jobs = {root.name: partial(run, [root / "bin/tool_0", ARGUMENTS], env) for root in (small, large)}
            times = medians(jobs, 20, pause=0.1, warm_up=6)
            row(title, times["3000"], ratio=times["3000"] / times["300"])


def _crib(root: Path, size: int) -> Path:
    scripts = (SCRIPTS[number % 3] for number in range(size))
    files = {f"tools/tool_{n}{suffix}": text.replace("Echo", f"Echo {n}") for n, (suffix, text) in enumerate(scripts)}
    return make_crib(root, files)


def _from_nothing(root: Path, rounds: int) -> float:
    times = []
    for _ in range(rounds):
        run([TOOLCRIB, "-C", root, "clean"])
        shutil.rmtree(Path(os.environ["XDG_CACHE_HOME"], "toolcrib/readings"))
        times.append(medians({"": partial(run, [TOOLCRIB, "-C", root, "build"])}, 1, warm_up=0)[""])
    return sorted(times)[rounds // 2]
