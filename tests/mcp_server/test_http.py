import json
import socket

import anyio
import httpx2
import mcp_types as types
import pytest
from mcp.shared.exceptions import MCPError

from tests.mcp_server.support import BEARER, has_ended, http_client, http_server, nginx, until

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def post(url, headers, **message):
    headers = {"Accept": "application/json, text/event-stream", **headers}
    return httpx2.post(url, json={"jsonrpc": "2.0", "id": 1, **message}, headers=headers, trust_env=False)


def test_it_is_on_loopback_behind_a_token_of_its_own(tools, home):
    with http_server(tools, "--allow-host", "crib.example", env={"TOOLCRIB_TOKEN": ""}) as server:
        assert server.url.startswith("http://127.0.0.1:")
        ours = {"Authorization": f"Bearer {json.loads((home / '.config/toolcrib/token.json').read_text())['token']}"}
        tries = [
            {},
            BEARER,
            ours,
            ours | {"Host": "crib.example"},
            ours | {"Host": "a.example"},
            ours | {"Origin": "null"},
        ]
        statuses = [post(server.url, headers, method="initialize", params=HELLO).status_code for headers in tries]
        assert statuses == [401, 401, 200, 200, 403, 403]


def test_after_a_restart_a_legacy_client_is_told_to_start_anew(tools):
    with http_server(tools) as server:
        opened = post(server.url, BEARER, method="initialize", params=HELLO)
        session = BEARER | {"Mcp-Session-Id": opened.headers["Mcp-Session-Id"]}
        assert "Add two numbers" in post(server.url, session, method="tools/list").text
    with http_server(tools, "--http", server.port) as again:
        assert post(again.url, session, method="tools/list").status_code == 404


def test_a_port_in_use_is_one_line(tools):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = tools.toolcrib("mcp", "--http", f"127.0.0.1:{taken.getsockname()[1]}")
    assert done.returncode == 1 and done.stderr.startswith("cannot listen at 127.0.0.1:")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_tools_never_get_the_token_and_end_with_the_server(tools, mode):
    with http_server(tools) as server:
        async with http_client(server.url, mode=mode) as client, anyio.create_task_group() as group:
            seen = await client.call_tool("evaluate", {"code": "os.getenv('TOOLCRIB_TOKEN', 'unset')"})
            assert seen.content[0].text == "unset"
            group.start_soon(attempt, client, "nap", {})
            await until((tools.work / "pid").exists)
            server.terminate()
            await until(lambda: server.poll() is not None and has_ended((tools.work / "pid").read_text()))


async def attempt(client, name, arguments):
    try:
        return (await client.call_tool(name, arguments)).content[0].text
    except MCPError:
        return None


@pytest.mark.needs("nginx")
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_two_replicas_and_one_is_killed_under_load(tools, tmp_path, mode):
    workers, answers = 4, []

    async def work(url):
        while True:
            try:
                async with http_client(url, mode=mode) as client:
                    while True:
                        answers.append(await attempt(client, "evaluate", {"code": "os.environ['REPLICA']"}))
            except* httpx2.TransportError:  # The SDK's client gives up if the kill falls in the middle of a reply.
                answers.append(None)

    with (
        http_server(tools, env={"REPLICA": "first"}) as first,
        http_server(tools, env={"REPLICA": "second"}) as second,
        nginx(tmp_path / "nginx", [first.port, second.port]) as url,
    ):
        async with anyio.create_task_group() as group:
            for _ in range(workers):
                group.start_soon(work, url)
            await until(lambda: min(answers.count("first"), answers.count("second")) >= 10)
            assert None not in answers
            first.kill()
            before = len(answers)
            await until(lambda: len(answers) > before + 40)
            group.cancel_scope.cancel()
    assert answers.count(None) <= workers and set(answers[-20:]) == {"second"}


@pytest.mark.needs("nginx")
async def test_approvals_work_with_sticky_routing_and_never_misfire_without(tools, tmp_path):
    async def person(*_):
        return types.ElicitResult(action="accept")

    with http_server(tools) as first, http_server(tools) as second:
        ports = [first.port, second.port]
        with nginx(tmp_path / "sticky", ports, sticky=True) as url:
            for mode in ("auto", "legacy"):
                async with http_client(url, mode=mode, elicitation_callback=person) as client:
                    assert [await attempt(client, "mark", {"word": word}) for word in "ab"] == ["marked"] * 2
        with nginx(tmp_path / "loose", ports) as url:
            async with http_client(url, elicitation_callback=person) as client:
                with pytest.raises(MCPError, match="another replica"):
                    await client.call_tool("mark", {"word": "c"})
    assert (tools.work / "marks").read_text() == "abab"
