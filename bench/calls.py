"""Calls through a shim, as AIChat makes them. `python -m bench calls [LLM_FUNCTIONS_CHECKOUT]` adds that peer."""

import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil

from bench.common import BARE_PYTHON, TOOLCRIB, heading, make_crib, medians, row, run
from toolcrib.system.files import STOCK

PYTHON = 'def run(text: str):\n    """Echo.\n\n    Args:\n        text: Anything\n    """\n    return text\n'
BASH = """\
#!/usr/bin/env bash
# @describe Echo.
# @option --text! Anything
main() { printf %s "$argc_text" >> "$LLM_OUTPUT"; }
eval "$(argc --argc-eval "$0" "$@")"
"""
JAVASCRIPT = """\
/**
 * Echo.
 * @typedef {Object} Args
 * @property {string} text - Anything
 * @param {Args} args
 */
exports.run = ({ text }) => text;
"""
TYPESCRIPT = "/** Echo. */\nexport const run = (text: string): string => text;\n"
TOOLS = {
    "Python": ("echo_py.py", PYTHON, 1.6),
    "Python, importing requests": ("echo_requests.py", f"import requests\n{PYTHON}", 1.6),
    "Python, importing pandas": ("echo_pandas.py", f"import pandas\n{PYTHON}", 1.6),
    "Bash": ("echo_sh.sh", BASH, 2.0),
    "JavaScript": ("echo_js.js", JAVASCRIPT, 2.5),
    "JavaScript, as an ES module": ("echo_mjs.mjs", JAVASCRIPT.replace("exports.", "export const "), None),
    "TypeScript": ("echo_ts.ts", TYPESCRIPT, None),
}
ARGUMENTS = '{"text": "hello"}'
UNIT = "python -IS -c pass"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        files = {f"tools/{file}": text for file, text, _ in TOOLS.values()}
        root = make_crib(Path(scratch, "crib"), files)
        shims = {name: [str(root / "bin" / Path(file).stem), ARGUMENTS] for name, (file, _, _) in TOOLS.items()}
        warm = {name: _caller(argv, scratch) for name, argv in shims.items()}
        medians(warm, 1, pause=0.5, warm_up=3)
        _table("Warm calls, 150 ms apart", warm, 30, 0.15, {name: target for name, (_, _, target) in TOOLS.items()})
        heading("Warm calls, back to back")
        for name, job in warm.items():
            row(name, medians({name: job}, 60)[name])
        cold = {name: _caller(shims[name], scratch, TOOLCRIB_HOST="0") for name in ("Python", "Bash", "JavaScript")}
        _table("Calls with no host", cold, 20, 0, {"Python": 10, "Bash": 10})
        commands = {"--help": ["--help"], "list": ["list"], "run": ["run", "echo_py", ARGUMENTS]}
        jobs = {f"toolcrib {name}": partial(run, [TOOLCRIB, "-C", root, *words]) for name, words in commands.items()}
        _table("Commands", jobs, 20, 0, dict.fromkeys(jobs, 12))
        large = json.dumps({"text": "Zażółć gęślą jaźń\n" * 400_000}, ensure_ascii=False).encode()
        jobs = {name: partial(run, [shims[name][0], "-"], input=large) for name in cold}
        _table(f"An argument and a result of {len(large) / 1e6:.0f} MB", jobs, 3, 0.15, {})
        if sys.argv[1:]:
            _peer(Path(sys.argv[1]), files, warm, scratch)
        _host(scratch)


def _caller(argv: list[str], scratch: str, **more: str) -> Callable[[], None]:
    """Spawned as lightly as Python can, so that the harness adds little to either side of a ratio."""
    output = Path(scratch, "output")
    env = {**os.environ, "LLM_OUTPUT": str(output), **more}
    quiet = [(os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_RDWR, 0) for number in (0, 1)]

    def call() -> None:
        _, status = os.waitpid(os.posix_spawn(argv[0], argv, env, file_actions=quiet), 0)
        if argv is not BARE_PYTHON:
            assert (status, output.read_text()) == (0, "hello"), output.read_text()
            output.unlink()

    return call


def _table(title: str, jobs: dict, rounds: int, pause: float, targets: dict[str, float]) -> None:
    heading(title)
    times = medians({UNIT: _caller(BARE_PYTHON, "/"), **jobs}, rounds, pause=pause, warm_up=2)
    for name, taken in times.items():
        row(name, taken, ratio=taken / times[UNIT], target=targets.get(name))


def _peer(checkout: Path, files: dict[str, str], ours: dict, scratch: str) -> None:
    peer = Path(scratch, "peer")
    shutil.copytree(checkout / "scripts", peer / "scripts")
    make_crib(peer, files, build=False)
    heading("Beside llm-functions: its time, and ours as a share of it")
    needs = {".py": "python", ".js": "node", ".sh": "argc"}
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    (peer / "bin").mkdir()
    for name, (file, _, _) in TOOLS.items():
        script = peer / "tools" / file
        script.chmod(0o755)
        if not (script.suffix in needs and shutil.which(needs[script.suffix], path=path)):
            print(f"  {name}: llm-functions cannot run it here")
            continue
        # What its build makes, and AIChat runs.
        (shim := peer / "bin" / script.stem).symlink_to(peer / f"scripts/run-tool{script.suffix}")
        theirs = _caller([str(shim), ARGUMENTS], scratch, PATH=path)
        times = medians({"theirs": theirs, "ours": ours[name]}, 30, pause=0.15, warm_up=3)
        row(name, times["theirs"], ratio=times["ours"] / times["theirs"], target=0.5)


def _host(scratch: str) -> None:
    heading("The host, for the stock crib")
    run([TOOLCRIB, "host", "stop"])
    root = Path(scratch, "stock")
    for name in ("tools", "agents"):
        shutil.copytree(STOCK / name, root / name)
    make_crib(root, {name: (STOCK / name).read_text() for name in ("tools.txt", "agents.txt")})

    def call(times: int, pause: float = 0) -> None:
        for _ in range(times):
            run([root / "bin/get_current_time", "{}"])
            time.sleep(pause)

    call(4, 0.5)
    host = psutil.Process(json.loads(run([TOOLCRIB, "host", "status", "--json"]))[0]["pid"])
    for calls in (100, 10_000):
        call(calls)
        time.sleep(0.5)
        family = [host, *host.children(recursive=True)]
        row(f"after {calls} calls: the host's resident memory", host.memory_info().rss / 1e6, "MB", target=60)
        if sys.platform == "linux":
            row("  with its spares (PSS)", sum(member.memory_full_info().pss for member in family) / 1e6, "MB")
        row("  its descriptors", host.num_fds(), "")
