"""The server's process and its pipes. It is the same whether it starts afresh or is forked from the resident."""

import json
import os
import signal
from pathlib import Path

import psutil
import pytest

from tests.mcp_server.support import Pipe, command, has_ended
from tests.support import eventually, run

pytestmark = pytest.mark.slow


@pytest.fixture(params=["afresh", "forked"])
def start(request, tools, monkeypatch):
    if request.param == "forked":
        monkeypatch.delenv("TOOLCRIB_HOST")
        run(command(tools), env={"FIRST": "yes"}, umask=0o022, check=True)
        eventually(lambda: [*Path(os.environ["XDG_RUNTIME_DIR"]).glob("*/mcp-????????????")], 60)

    def started(*words, **options):
        server = Pipe(["toolcrib", "-C", tools.root, "mcp", *words], cwd=tools.work, **options)
        assert server.ask("tools/list")["result"]["tools"]
        has_sdk = any("pydantic" in area.path for area in psutil.Process(server.process.pid).memory_maps())
        assert has_sdk == (request.param == "afresh")
        return server

    return started


def text(result):
    return result["content"][0]["text"]


def napping(server, crib):
    (crib.work / "pid").unlink(missing_ok=True)
    server.send("tools/call", name="nap")
    eventually((crib.work / "pid").exists)
    return (crib.work / "pid").read_text()


def test_a_tool_has_its_clients_setting_but_not_its_pipes(start, tools):
    with start("--trust", "mark", env={**os.environ, "SECOND": "é"}, umask=0o027) as server:
        seen = server.evaluate("[os.getenv('FIRST'), os.getenv('SECOND'), os.getcwd(), os.umask(0)]")
        assert seen["structuredContent"] == [None, "é", str(tools.work), 0o027]
        server.send("tools/call", name="evaluate", arguments={"code": "[os.system('echo noise; cat'), *sys.stdin]"})
        server.send("tools/call", name="mark", arguments={"word": "a"})
        assert {text(server.read()["result"]), text(server.read()["result"])} == {"[0]", "marked"}
        server.process.stdin.close()
        assert (server.process.stdout.read(), server.process.stderr.read(), server.process.wait()) == (b"", b"", 0)


def test_however_it_ends_its_tools_end(start, tools):
    for number, status in [(None, 0), (signal.SIGTERM, 143), (signal.SIGINT, 130), (signal.SIGKILL, -9)]:
        with start() as server:
            pid = napping(server, tools)
            server.process.send_signal(number) if number else server.process.stdin.close()
            assert (server.process.wait(20), server.process.stderr.read()) == (status, b"")
            eventually(lambda pid=pid: has_ended(pid))


def test_stopping_the_host_cuts_no_client_off(start, tools):
    with start() as server:
        tools.toolcrib("host", "stop")
        assert text(server.evaluate("1 + 1")) == "2"


def test_odd_input_and_odd_results_leave_the_connection_whole(tools):
    with Pipe(command(tools)) as server:
        server.write(b'\xef\xbb\xbf\r\n\n{"jsonrpc": "2.0", "id": 77, "method": 5}\r\n')
        assert server.read()["id"] == 77
        assert text(server.evaluate(f"len('{'é' * 5_000_000}')")) == "5000000"
        assert "bytes left out" in text(server.evaluate("'x' * 10**6"))
        for code in ("{'a': float('nan')}", "{'a': '\\udcff'}", "'\\udcff'", "eval('[' * 150 + ']' * 150)", "10**99"):
            assert not server.evaluate(code)["isError"]
        assert server.evaluate("open('\\udcff')")["isError"]
        assert len(server.evaluate("b'\\0\\xff' * 10**7")["content"]) == 1
        server.write(b"\xff not JSON\n")
        assert server.ask("tools/list", cursor="mine")["error"]["code"] == -32602
        assert server.ask("tools/call", name="evaluate", arguments={"code": "\ud83d"})["error"]["code"] == -32700


def test_a_request_past_the_limit_is_refused_by_its_id(tools):
    params = {"name": "evaluate", "arguments": {"id": 1, "code": "x" * (65 << 20), "more": {"id": 2}}}
    with Pipe(command(tools)) as server:
        for request in ({"id": 70, "params": params}, {"params": params, "id": "last"}):
            server.write(json.dumps({"jsonrpc": "2.0", "method": "tools/call", **request}).encode() + b"\n")
            refusal = server.read()
            assert refusal["id"] == request["id"] and "limit of 64 MB" in refusal["error"]["message"]
        assert text(server.evaluate("1")) == "1"


def test_a_burst_of_calls_waits_its_turn_and_leaves_nothing_open(tools):
    with Pipe(["sh", "-c", 'ulimit -n 256; exec "$@"', "sh", *command(tools)]) as server:
        for _ in range(120):
            server.send("tools/call", name="add", arguments={"a": 1})
        assert {text(server.read()["result"]) for _ in range(120)} == {'{"sum": 2}'}
        assert psutil.Process(server.process.pid).num_fds() < 30


def test_a_broken_script_is_reported_and_the_last_build_is_served(tools):
    tools.write({"tools/early.sh": "# @describe Saved before the server started.\nmain() { :; }\n"})
    with Pipe(command(tools)) as server:
        assert "early" in json.dumps(server.ask("tools/list"))
        tools.write({"tools/broken.py": "def run(:\n"})
        assert b"broken.py:1: " in server.process.stderr.readline()
        assert len(server.ask("tools/list")["result"]["tools"]) == 5 and text(server.evaluate("1")) == "1"


def test_an_approval_is_good_for_one_call_with_those_arguments(tools):
    with Pipe(command(tools)) as server:

        def mark(word, state=None, action="accept"):
            more = {"inputResponses": {"approval": {"action": action}} if action else {}, "requestState": state}
            reply = server.ask("tools/call", name="mark", arguments={"word": word}, **more)
            return reply.get("result") or reply["error"]

        state = mark("unasked")["requestState"]
        assert mark("other", state)["code"] == mark("unasked", state + "x")["code"] == -32602
        state = mark("a", mark("a")["requestState"], action=None)["requestState"]
        assert not (tools.work / "marks").exists()
        assert text(mark("a", state)) == "marked" and mark("a", state)["code"] == -32602
        assert (tools.work / "marks").read_text() == "a"

        for _ in range(300):
            assert mark("never answered")["resultType"] == "input_required"
        assert text(server.evaluate("1")) == "1"
        server.process.stdin.close()
        assert server.process.wait(20) == 0
