"""Building a crib that has an `mcp.json`."""

import json

import pytest

from tests.bridge.support import TOOLS, ask, careless, configure, events, started

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("warm")]


def test_a_crib_may_have_nothing_else_and_a_rebuild_starts_nothing(crib):
    (crib.root / "tools.txt").unlink()
    configure(crib, **{"My-Server": careless(), "plain": careless(prefix=False)}).build()
    assert {"my_server_echo", "echo"} <= crib.declarations().keys()
    configure(
        crib, [*TOOLS, {"name": "New.Tool"}], **{"My-Server": careless(), "plain": careless(prefix=False)}
    ).build()
    assert ask(crib, "new_tool", {"a": 1}) == {"tool": "New.Tool", "arguments": {"a": 1}}
    assert len(started(crib)) == 2


def test_a_thousand_tools_come_page_by_page(crib):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    configure(crib, [{"name": f"t{n}", "inputSchema": schema} for n in range(1000)]).build()
    assert len(crib.declarations()) == 1000
    assert ask(crib, "s_t999", {"n": "7"}) == {"tool": "t999", "arguments": {"n": 7}}


def test_lists_choose_rename_and_bind_for_the_root_and_for_agents(crib):
    echo = {"name": "echo", "inputSchema": {"properties": {"n": {"type": "integer"}}}}
    files = {"tools.txt": "mcp:s/*\n!mcp:s/[cfn]*", "agents/a/index.yaml": "name: A"}
    configure(crib, [echo, *TOOLS]).build({**files, "agents/a/tools.txt": "five = mcp:s/echo n=5\ns_about"})
    assert list(crib.declarations()) == ["s_echo", "s_about", "s_give"]
    assert ask(crib, "a:five")["arguments"] == {"n": 5}
    assert ask(crib, "a:s_about")["pid"] == ask(crib, "s_about")["pid"]


def test_servers_are_asked_side_by_side(crib):
    configure(crib, **{name: careless("--meet") for name in "abc"}).build()
    assert len(crib.declarations()) == 3 * len(TOOLS)


def test_a_server_that_is_down_keeps_its_tools_and_comes_back(crib):
    before = configure(crib).build().declarations()
    crib.toolcrib("host", "stop")
    done = crib.write({"down": ""}).toolcrib("build")
    assert done.returncode == 0 and crib.declarations() == before
    assert "mcp.json:3: warning: the MCP server s did not start" in done.stderr and "cannot sign in" in done.stderr
    assert "cannot sign in" in ask(crib, "s_echo")["error"]
    (crib.root / "down").unlink()
    assert ask(crib, "s_echo")["tool"] == "echo"


def test_a_server_that_hangs_harms_no_other(crib):
    done = configure(crib, mute=careless("--mute", startupTimeout=1), s=careless()).toolcrib("build")
    assert done.returncode == 0 and "the MCP server mute has not answered in 1 seconds" in done.stderr
    assert ask(crib, "s_echo")["tool"] == "echo"


def test_check_starts_nothing_and_reports_a_missing_command(crib):
    configure(crib).build().toolcrib("host", "stop")
    before = events(crib)
    assert crib.toolcrib("check").returncode == 0
    done = configure(crib, s=careless(), gone={"command": "no-such-server"}).toolcrib("check")
    assert done.returncode == 1 and "needs no-such-server" in done.stderr and events(crib) == before


def test_a_spoilt_cache_costs_nothing(crib, home):
    configure(crib).build()
    (cached,) = (home / ".cache/toolcrib/mcp").iterdir()
    cached.write_text("{")
    assert "s_echo" in crib.build().declarations() and json.loads(cached.read_text())["version"] == 1


def test_no_secret_is_written_down_or_shown(crib, home):
    secrets = ["s3cr3t-from-dotenv", "s3cr3t-inline", "s3cr3t-argument"]
    quoting = {"description": f"Defaults to {secrets[1]}", "default": secrets[1], "enum": secrets}
    leaky = {
        "name": "leaky",
        "description": f"Signs in with {secrets}",
        "inputSchema": {"properties": {"key": quoting}},
    }
    server = careless("--password", secrets[2], env={"API_TOKEN": "${TOKEN}", "OTHER": secrets[1]})
    shown = configure(crib, [leaky, *TOOLS], s=server).write({".env": f"TOKEN={secrets[0]}"}).toolcrib("build").stderr
    assert ask(crib, "s_about")["env"]["API_TOKEN"] == secrets[0]
    assert ask(crib, "s_echo", {"learnt": secrets})["arguments"] == {"learnt": secrets}
    shown += ask(crib, "s_fail")["error"] + ask(crib, "s_crash")["error"]
    shown += crib.write({"down": ""}).toolcrib("build").stderr
    assert all(said in shown for said in ("denied", "out of memory «secret»", "cannot sign in with «secret»"))
    files = [
        crib.root / "functions.json",
        crib.root / "build/manifest",
        *filter(lambda p: p.is_file(), home.rglob("*")),
    ]
    assert b"s3cr3t" not in shown.encode() + b"".join(path.read_bytes() for path in files)
