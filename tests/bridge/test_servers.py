"""Real servers of both eras, over stdio and HTTP, and the real AIChat calling them."""

import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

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
        {"$ref": "https://example.invalid/schema.json"},
        {"$ref": "#"},
        True,
        deep,
    ]
    schemas = [*({"properties": {"a": one}} for one in parameters), None, {"type": "string"}, {"required": "a"}]
    tools = [{"name": f"t {n}", "description": None, "inputSchema": schema} for n, schema in enumerate(schemas)]
    configure(crib, [*tools, {"description": "No name"}, 7], s=careless()).build()
    model.will(Say(calls=[(f"s_t_{n}", {}) for n in range(len(tools))]), "Finished")
    assert [result["tool"] for result in aichat(crib, model, "--role", "%functions%")] == [t["name"] for t in tools]
    assert "example.invalid" not in json.dumps(crib.declarations())
