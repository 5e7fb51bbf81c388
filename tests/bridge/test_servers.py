"""Real servers of both eras, over stdio and HTTP, and the real AIChat calling them."""

import json
import os
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import trustme

from tests.bridge.support import ask, careless, configure
from tests.mcp_server.support import TOKEN, TOOLS, http_server
from tests.scripted import Say, call
from tests.support import Folder, eventually
from tests.test_aichat import aichat, model  # noqa: F401

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("warm")]

MODERN_ONLY = """
import json, sys
for request in map(json.loads, sys.stdin):
    listed = {"ttlMs": 0, "cacheScope": "private"}
    result = {
        "server/discover": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}, **listed},
        "tools/list": {"tools": [{"name": "era", "inputSchema": {"type": "object"}}], **listed},
        "tools/call": {"content": [], "structuredContent": request["params"].get("_meta")},
    }.get(request["method"])
    reply = {"result": {"resultType": "complete", **result}} if result else {"error": {"code": -32601, "message": "?"}}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""
# The official program listens on every address. This keeps it to loopback.
ON_LOOPBACK = """
const { Server } = require("net"), listen = Server.prototype.listen;
Server.prototype.listen = function (port, ...rest) { return listen.call(this, +port, "127.0.0.1", ...rest); };
"""


def test_a_stdio_server_that_knows_only_the_newer_era(crib):
    configure(crib, s={"command": sys.executable, "args": ["server.py"]}).build({"server.py": MODERN_ONLY})
    assert ask(crib, "s_era")["io.modelcontextprotocol/protocolVersion"] == "2026-07-28"
    crib.build({"server.py": MODERN_ONLY.replace('"era"', '"edited"')})
    assert list(crib.declarations()) == ["s_edited"]


def test_the_newer_era_over_http_with_a_token(crib, tmp_path):
    with http_server(Folder(tmp_path / "far", crib.work).build({"tools.txt": "*", **TOOLS})) as server:
        configure(crib, far={"url": server.url, "headers": {"Authorization": "Bearer ${FAR_TOKEN}"}})
        crib.build({".env": f"FAR_TOKEN={TOKEN}"})
        assert ask(crib, "far_add", {"a": 2}) == {"sum": 3}
        assert len(crib.call("far_evaluate", {"code": "'x' * 40_000"}, trust=True)) == 40_000
        refusal = ask(crib, "far_add", {"a": 2}, env={"FAR_TOKEN": "a-wrong-token"})["error"]
        assert "HTTP 401" in refusal and "a-wrong-token" not in refusal


class Refusing(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_error(418, f"Asked for {self.path}")


def test_the_callers_proxy_and_certificates_are_used(crib, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with HTTPServer(("127.0.0.1", 0), Refusing) as proxy, HTTPServer(("127.0.0.1", 0), Refusing) as secure:
        secure.socket = context.wrap_socket(secure.socket, server_side=True)
        for server in (proxy, secure):
            threading.Thread(target=server.serve_forever, daemon=True).start()
        # 127.1 is loopback too, in a spelling that does not bypass the proxy.
        far, near = (
            f"http://127.1:{proxy.server_port}/far",
            f"https://127.0.0.1:{secure.server_port}/near?k=hunter2",
        )
        configure(crib, far={"url": far}, near={"url": near})
        env = {"http_proxy": f"http://127.0.0.1:{proxy.server_port}", "no_proxy": None, "NO_PROXY": None}
        untrusting = crib.toolcrib("build", env=env).stderr
        trusting = crib.toolcrib("build", env={**env, "SSL_CERT_FILE": tmp_path / "ca.pem"}).stderr
        for server in (proxy, secure):
            server.shutdown()
    assert f"Asked for {far}" in untrusting and "certificate" in untrusting.lower()
    assert "Asked for /near?«secret»" in trusting


@contextmanager
def everything_at(port, transport, crib):
    crib.write({"loopback.cjs": ON_LOOPBACK})
    env = {**os.environ, "PORT": str(port), "NODE_OPTIONS": f"--require {crib.root}/loopback.cjs"}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(["mcp-server-everything", transport], env=env, **quiet) as server:
        try:
            eventually(is_listening)
            yield
        finally:
            server.kill()


@pytest.mark.needs("mcp-server-everything")
@pytest.mark.parametrize(("transport", "kind", "path"), [("streamableHttp", "http", "mcp"), ("sse", "sse", "sse")])
def test_the_older_era_over_http_outlives_a_restart(crib, transport, kind, path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    configure(crib, far={"type": kind, "url": f"http://127.0.0.1:{port}/{path}"})
    with everything_at(port, transport, crib):
        assert crib.build().call("far_echo", {"message": "one"}, trust=True) == "Echo: one"
    with everything_at(port, transport, crib):
        assert crib.call("far_echo", {"message": "two"}, trust=True) == "Echo: two"
    assert "the MCP server far cannot be reached" in ask(crib, "far_echo", {"message": "three"})["error"]


@pytest.mark.needs("aichat", "node", "mcp-server-everything", "mcp-server-filesystem")
def test_aichat_calls_the_official_servers(crib, model, monkeypatch):  # noqa: F811
    monkeypatch.setenv("LLM_MCP_SKIP_CONFIRM", "everything_.*|fs_(read|write).*")
    files = {"command": "mcp-server-filesystem", "args": [str(crib.work)]}
    configure(crib, everything={"command": "mcp-server-everything"}, fs=files)
    crib.build({"agents/reader/index.yaml": "name: Reader", "agents/reader/tools.txt": "mcp:fs/read*"})
    note = str(crib.work / "note.txt")
    model.will(
        Say(calls=[("everything_get_sum", {"a": 2, "b": "3"}), ("everything_get_tiny_image", {})]),
        call("fs_write_file", path=note, content="Zażółć"),
        call("fs_read_text_file", path=str(crib.root / "mcp.json")),
        call("fs_move_file", source=note, destination=f"{note}.moved"),
        "Finished",
    )
    total, image, _, outside, unapproved = aichat(crib, model, "--role", "%functions%")
    assert "is 5" in total["output"] and "A PNG image" in image["output"]
    assert "Access denied" in outside["error"] and "needs approval" in unapproved["error"]
    model.will(call("fs_read_text_file", path=note), "Finished")
    assert aichat(crib, model, "--agent", "reader") == [{"output": "Zażółć"}]
    # llm-functions' agents have no servers of their own: they borrow the root's tools through AIChat's `use_tools`.
    monkeypatch.setenv("READER_USE_TOOLS", "everything_echo")
    model.will(call("everything_echo", message="hi"), "Finished")
    assert aichat(crib, model, "--agent", "reader") == [{"output": "Echo: hi"}]


@pytest.mark.needs("aichat", "node")
def test_aichat_loads_and_calls_whatever_is_declared(crib, model, monkeypatch):  # noqa: F811
    monkeypatch.setenv("TOOLCRIB_TRUST", "*")
    deep = {}
    for _ in range(70):
        deep = {"type": ["object", "null"], "properties": {"a": deep}}
    parameters = [
        {"enum": [1, None, "a"], "description": 7},
        {"type": ["string", "integer"], "default": float("inf"), "maximum": 10**400},
        {"type": "array", "items": [{"type": "string"}], "required": True},
        {"type": "array", "items": True, "description": "half \ud83d a pair"},
        {"type": "any", "pattern": "(", "anyOf": {}, "properties": []},
        {"$ref": "elsewhere.json"},
        {"$ref": "#"},
        True,
        deep,
    ]
    schemas = [*({"properties": {"a": one}} for one in parameters), None, {"type": "string"}, {"required": "a"}]
    tools = [{"name": f"t {n}", "description": None, "inputSchema": schema} for n, schema in enumerate(schemas)]
    configure(crib, [*tools, {"description": "No name"}, 7], s=careless()).build()
    model.will(Say(calls=[(f"s_t_{n}", {}) for n in range(len(tools))]), "Finished")
    assert [result["tool"] for result in aichat(crib, model, "--role", "%functions%")] == [t["name"] for t in tools]
    assert "elsewhere" not in json.dumps(crib.declarations())
