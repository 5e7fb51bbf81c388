"""One Python echo tool through each local interface: small, with 10 MB each way, and among 3,000 tools."""

import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import toolcrib
from bench.common import TOOLCRIB, heading, make_crib, medians, row, run
from bench.mcp import ECHO, connected, start_ms

LARGE = "Zażółć gęślą jaźń\n" * 370_000


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (_crib(Path(scratch, str(size)), size) for size in (1, 3000))
        for title, root, text, rounds in (
            ("A short text", small, "hello", 20),
            (f"{len(LARGE.encode()) / 1e6:.0f} MB each way", small, LARGE, 5),
            ("A short text, among 3,000 tools", large, "hello", 20),
        ):
            heading(title)
            with _callers(root, {"text": text}) as jobs:
                for name, taken in medians(jobs, rounds, pause=0.1, warm_up=4).items():
                    row(name, taken)
        heading("Listing 3,000 tools")
        commands = {"toolcrib list": ["list"], "toolcrib export openai": ["export", "openai"]}
        jobs = {name: partial(run, [TOOLCRIB, "-C", large, *words]) for name, words in commands.items()}
        jobs["Python API, open and declarations"] = lambda: toolcrib.open(large).declarations("openai")
        for name, taken in medians(jobs, 5).items():
            row(name, taken)
        row("MCP, start to tools/list", sorted(start_ms([TOOLCRIB, "-C", str(large), "mcp"]) for _ in range(5))[2])


def _crib(root: Path, size: int) -> Path:
    names = ["echo", *(f"tool_{number}" for number in range(1, size))]
    return make_crib(root, {f"tools/{name}.py": ECHO.format(name="run") + f"# {name}\n" for name in names})


@contextmanager
def _callers(root: Path, arguments: dict[str, str]) -> Iterator[dict[str, Callable[[], object]]]:
    command, given = [TOOLCRIB, "-C", str(root)], json.dumps(arguments, ensure_ascii=False).encode()
    with toolcrib.open(root) as crib, connected([*command, "mcp"]) as client:
        yield {
            "shim": partial(run, [root / "bin/echo", "-"], input=given),
            "toolcrib run": partial(run, [*command, "run", "echo", "-"], input=given),
            "MCP on stdio": partial(client.ask, "tools/call", name="echo", arguments=arguments),
            "Python API": partial(crib.call, "echo", arguments),
        }
