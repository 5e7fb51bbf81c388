"""Cribs of 300 and 3,000 tools, a third in each language; then long scripts, large agents and many agents."""

import os
import shutil
import tempfile
import time
from functools import partial
from pathlib import Path

from bench.calls import ARGUMENTS, BASH, JAVASCRIPT, PYTHON
from bench.common import BARE_PYTHON, TOOLCRIB, heading, make_crib, medians, row, run

SCRIPTS = [(".py", PYTHON), (".sh", BASH), (".js", JAVASCRIPT)]
FUNCTIONS = {
    ".py": '''
def step_N(text: str, times: int = 1) -> str:
    """Repeat a text, in way N.

    Args:
        text: Anything
        times: How often
    """
    if times > N:
        return "".join(text for _ in range(times))
    return f"{text}: N"

''',
    ".sh": """
# @cmd Repeat a text, in way N.
# @option --text! Anything
# @option --times=1 <INT> How often
step_N() {
    local rest=${argc_text#* } count
    if [[ $argc_times -gt N ]]; then
        for count in $(seq "$argc_times"); do printf %s "$rest"; done
    fi
    echo "$argc_text: N" >> "$LLM_OUTPUT"
}

""",
    ".js": """
/**
 * Repeat a text, in way N.
 * @param {Object} args
 * @param {string} args.text - Anything
 * @param {integer} [args.times=1] - How often
 */
exports.step_N = function ({ text, times }) {
  if (times > N) return text.repeat(times);
  return `${text}: N`;
};

""",
    ".ts": """
/**
 * Repeat a text, in way N.
 * @param text - Anything
 * @param times - How often
 */
export function step_N(text: string, times: number = 1): string {
  if (times > N) {
    return text.repeat(times);
  }
  return `${text}: N`;
}
""",
}
"""Twelve lines each."""
TYPESCRIPT = "/** Echo. */\nexport const run = (text: string) => text;\n"
INDEX = "name: Helper\ndescription: It helps.\ninstructions: |\n" + "  Use the tools, and say what you did.\n" * 40


def main() -> None:
    _many_tools()
    with tempfile.TemporaryDirectory() as scratch:
        for suffix, tool in (*SCRIPTS, (".ts", TYPESCRIPT)):
            root = make_crib(Path(scratch, f"long{suffix}"), {f"tools/long{suffix}": tool + _functions(suffix, 417)})
            _commands(f"A {suffix} script of 5,000 lines", root, "long")
        for suffix in FUNCTIONS:
            root = make_crib(Path(scratch, f"large{suffix}"), _agent("large", suffix, 300))
            _commands(f"A {suffix} agent with 300 functions", root, "large", "step_7")
        agents = (_agent(f"agent_{n}", list(FUNCTIONS)[n % 4], 20) for n in range(50))
        root = make_crib(Path(scratch, "many"), {name: text for agent in agents for name, text in agent.items()})
        _commands("50 agents with 20 functions each", root, "agent_0", "step_7")


def _many_tools() -> None:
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
        _commands("3,000 tools", large, "tool_0")


def _commands(title: str, root: Path, name: str, *function: str) -> None:
    """Each command that grows with a crib, for the tool or agent `name`."""
    commands = {
        "build with nothing changed": ["build"],
        "check": ["check"],
        "list": ["list"],
        "show": ["show", name],
        "export": ["export", "openai", *(["--agent", name] if function else [])],
    }
    jobs = {label: partial(run, [TOOLCRIB, "-C", root, *words]) for label, words in commands.items()}
    call = partial(run, [root / "bin" / name, *function, ARGUMENTS])
    heading(title)
    row("build from nothing", _from_nothing(root, 3))
    for label, taken in medians(jobs, 3, warm_up=0).items():
        row(label, taken)
    row("warm call", medians({"": call}, 9, pause=0.1, warm_up=4)[""])
    with open(next(root.glob(f"agents/{name}/tools.*" if function else f"tools/{name}.*")), "a") as script:
        script.write("\n")
    for label, taken in medians({"export": jobs["export"], "warm call": call}, 3, pause=0.1).items():
        row(f"{label}, after an edit and no build", taken)


def _functions(suffix: str, count: int) -> str:
    return "".join(FUNCTIONS[suffix].replace("_N", f"_{n}").replace(" N", f" {n}") for n in range(count))


def _agent(name: str, suffix: str, functions: int) -> dict[str, str]:
    own = {"index.yaml": INDEX, f"tools{suffix}": _functions(suffix, functions)}
    return {"agents.txt": "*\n", **{f"agents/{name}/{file}": text for file, text in own.items()}}


def _crib(root: Path, size: int) -> Path:
    scripts = (SCRIPTS[number % 3] for number in range(size))
    files = {f"tools/tool_{n}{suffix}": text.replace("Echo", f"Echo {n}") for n, (suffix, text) in enumerate(scripts)}
    return make_crib(root, files)


def _from_nothing(root: Path, rounds: int) -> float:
    times = []
    for _ in range(rounds):
        run([TOOLCRIB, "-C", root, "clean"])
        shutil.rmtree(Path(os.environ["XDG_CACHE_HOME"], "toolcrib/readings"), ignore_errors=True)
        times.append(medians({"": partial(run, [TOOLCRIB, "-C", root, "build"])}, 1, warm_up=0)[""])
    return sorted(times)[rounds // 2]
