"""`toolcrib mcp` beside FastMCP, on stdio. The client is a bare pipe, so that only the servers are timed."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from bench.common import TOOLCRIB, heading, make_crib, medians, row

ECHO = 'def {name}(text: str) -> str:\n    """Echo the text."""\n    return text\n'
FASTMCP = f"""from fastmcp import FastMCP
server = FastMCP("echo")
@server.tool
{ECHO.format(name="echo")}
server.run(show_banner=False)
"""
NO_HOST = {"TOOLCRIB_HOST": "0"}


class Client:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self._to, self._from, self._ids = process.stdin, process.stdout, count()
        me = {"name": "bench", "version": "1"}
        self.ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=me)
        self._send({"method": "notifications/initialized"})
        assert self.ask("tools/list")["tools"]

    def ask(self, method: str, **params: object) -> Any:
        self._send({"id": next(self._ids), "method": method, "params": params})
        return json.loads(self._from.readline())["result"]

    def echo(self) -> None:
        assert self.ask("tools/call", name="echo", arguments={"text": "hello"})["content"][0]["text"] == "hello"

    def _send(self, message: dict[str, object]) -> None:
        self._to.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._to.flush()


@contextmanager
def connected(argv: Sequence[str], env: Mapping[str, str] = {}) -> Iterator[Client]:
    env = {**os.environ, "FASTMCP_CHECK_FOR_UPDATES": "off", "FASTMCP_LOG_LEVEL": "ERROR", **env}
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env) as process:
        yield Client(process)


def start_ms(argv: Sequence[str], env: Mapping[str, str] = {}) -> float:
    started = time.perf_counter()
    with connected(argv, env):
        return (time.perf_counter() - started) * 1000


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = make_crib(Path(folder), {"tools/echo.py": ECHO.format(name="run"), "rival.py": FASTMCP})
        ours, rival = [TOOLCRIB, "-C", folder, "mcp"], [sys.executable, str(root / "rival.py")]

        heading("MCP: from start to tools/list")
        start_ms(ours)  # This leaves the resident.
        rounds = [(start_ms(rival), start_ms(ours, NO_HOST), start_ms(ours)) for _ in range(8)][1:]
        theirs, cold, warm = map(statistics.median, zip(*rounds, strict=True))
        row("FastMCP", theirs)
        row("toolcrib, no host", cold, ratio=cold / theirs, target=1)
        row("toolcrib, host running", warm, ratio=warm / theirs, target=0.1)

        heading("MCP: a Python echo call")
        with connected(rival) as fast, connected(ours) as crib:
            time_calls = partial(medians, rounds=200, warm_up=30)
            spaced = time_calls({"theirs": fast.echo, "ours": crib.echo}, pause=0.01)
            dense = time_calls({"theirs": fast.echo}) | time_calls({"ours": crib.echo})
        for pace, took in (("10 ms apart", spaced), ("back to back", dense)):
            row(f"FastMCP, in its own process, {pace}", took["theirs"])
            row(f"toolcrib, in a fresh process, {pace}", took["ours"], ratio=took["ours"] / took["theirs"], target=2.5)
