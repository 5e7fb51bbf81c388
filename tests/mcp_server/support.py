"""Servers to test, and the ways to speak to them."""

import base64
import json
import os
import re
import socket
import subprocess
from contextlib import asynccontextmanager, contextmanager

import anyio
import httpx2
import psutil
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support import eventually
from toolcrib.system.files import STOCK

TOKEN = "a-token-for-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
TOOLS = {
    "tools/add.py": '''
        # @meta read-only
        def run(a: int, b: int = 1):
            """Add two numbers."""
            return {"sum": a + b}
    ''',
    "tools/evaluate.py": '''
        import os, sys
        def run(code: str):
            """Evaluate an expression."""
            return eval(code)
    ''',
    "tools/nap.sh": """
        # @describe Sleep, after writing down the process id.
        main() { sleep 60 & echo $! > pid.new; mv pid.new pid; wait; }
    """,
    "tools/mark.py": '''
        # @meta confirm
        def run(word: str):
            """Write a word down."""
            with open("marks", "a") as file:
                file.write(word)
            return "marked"
    ''',
}


def command(crib, *options):
    return ["toolcrib", "-C", str(crib.root), "mcp", "--workspace", str(crib.work), *options]


@contextmanager
def http_server(crib, *options, env=None):
    """The process, with its `url` and `port`."""
    env = {**os.environ, "TOOLCRIB_TOKEN": TOKEN, **(env or {})}
    process = subprocess.Popen(command(crib, "--http", "0", *options), stderr=subprocess.PIPE, text=True, env=env)
    with process:
        try:
            said = process.stderr.readline()
            process.url, process.port = re.search(r"(http://.*:(\d+)/mcp)", said).groups()
            yield process
        finally:
            process.terminate()
        said = process.stderr.read()
        assert "Traceback" not in said, said


@asynccontextmanager
async def http_client(url, **options):
    async with (
        httpx2.AsyncClient(headers=BEARER, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http), **options) as client,
    ):
        yield client


def stdio_client(crib, *words, **options):
    program, *arguments = command(crib, *words)
    return Client(StdioServerParameters(command=program, args=arguments, env=dict(os.environ)), **options)


class Pipe:
    """A stdio server, spoken to line by line."""

    def __init__(self, argv, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen(argv, **pipes, **options)
        self._count = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.terminate()

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send(self, method, **params):
        self._count += 1
        meta = {
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
        }
        request = {"jsonrpc": "2.0", "id": self._count, "method": method, "params": {"_meta": meta, **params}}
        self.write(json.dumps(request).encode() + b"\n")

    def read(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, method, **params):
        self.send(method, **params)
        return self.read()

    def evaluate(self, code):
        return self.ask("tools/call", name="evaluate", arguments={"code": code})["result"]


async def until(condition):
    with anyio.fail_after(20):
        while not (value := condition()):
            await anyio.sleep(0.02)
    return value


def has_ended(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def nginx(folder, ports, *, sticky=False, adds_token=False):
    """The URL of a load balancer that is set up as the manual says, less TLS."""
    [config] = re.findall(r"```nginx\n(.*?)```", (STOCK / "docs/mcp.md").read_text(), re.S)
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    config = re.sub(r"( +server 127.*\n)+", "".join(f"server 127.0.0.1:{port};\n" for port in ports), config)
    config = config.replace("443 ssl", f"127.0.0.1:{address[1]}").replace("# hash", "hash" if sticky else "#")
    if adds_token:
        config = config.replace("proxy_pass", f'proxy_set_header Authorization "Bearer {TOKEN}"; proxy_pass')
    places = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    folder.mkdir()
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {places}\n{config} }}"
    )

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(address) == 0

    with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "errors"]) as process:
        try:
            eventually(is_listening)
            yield f"http://127.0.0.1:{address[1]}/mcp"
        finally:
            process.terminate()
