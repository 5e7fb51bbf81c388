"""Tools of an outside MCP server, called through their shims."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from bench.calls import ARGUMENTS, PYTHON, _caller
from bench.common import TOOLCRIB, heading, make_crib, medians, row, run

SERVER = """
import sys
from mcp.server.mcpserver import MCPServer

def echo(text: str) -> str:
    "Echo."
    return text

server = MCPServer("bench", log_level="ERROR")
for number in range(int(sys.argv[1])):
    server.add_tool(echo, name=f"echo{number}")
server.run()
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (_crib(Path(scratch, str(tools)), tools) for tools in (1, 1000))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 1, "text": True}
        with subprocess.Popen([sys.executable, small / "server.py", "1"], **pipes) as server:
            about = {"name": "bench", "version": "1"}
            _ask(server, "initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": about})
            print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=server.stdin)
            shims = (small / "bin/echo_py", small / "bin/s_echo0", large / "bin/s_echo999")
            python, bridged, crowded = (_caller([str(shim), ARGUMENTS], scratch, TOOLCRIB_TRUST="*") for shim in shims)
            direct = partial(_ask, server, "tools/call", {"name": "echo0", "arguments": json.loads(ARGUMENTS)})
            jobs = {
                "a warm Python call": python,
                "the server's own time, over a bare pipe": direct,
                "a bridged call": bridged,
                "a bridged call, among 1,000 tools": crowded,
            }
            medians(jobs, 1, pause=0.5, warm_up=2)
            times = medians(jobs, 30, pause=0.15)
        heading("A server on the official SDK, 150 ms between calls")
        for name, taken in times.items():
            row(name, taken)
        python_time, own_time, bridged_time, _ = times.values()
        row("a bridged call, less the first two", bridged_time - python_time - own_time, target=5)
        heading("A rebuild, with the server connected")
        builds = {"1 tool": small, "1,000 tools": large}
        jobs = {name: partial(run, [TOOLCRIB, "-C", root, "build"]) for name, root in builds.items()}
        for name, taken in medians(jobs, 5).items():
            row(name, taken)


def _crib(root: Path, tools: int) -> Path:
    servers = {"s": {"command": sys.executable, "args": ["server.py", tools], "startupTimeout": 60}}
    files = {"mcp.json": json.dumps({"mcpServers": servers}), "server.py": SERVER, "tools/echo_py.py": PYTHON}
    return make_crib(root, files)


def _ask(server: subprocess.Popen, method: str, parameters: dict) -> None:
    print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}), file=server.stdin)
    assert "result" in json.loads(server.stdout.readline())
