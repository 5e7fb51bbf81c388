"""The server as the official SDK's client sees it, in each era and on each transport."""

import base64
import json
from contextlib import asynccontextmanager
from functools import partial

import anyio
import mcp_types as types
import pytest
from mcp.shared.exceptions import MCPError

from tests.mcp_server.support import PNG, has_ended, http_client, http_server, stdio_client, until

pytestmark = [pytest.mark.anyio, pytest.mark.slow]


@pytest.fixture(params=["stdio-auto", "stdio-legacy", "http-auto", "http-legacy"])
def connect(request, tools):
    transport, mode = request.param.split("-")

    @asynccontextmanager
    async def over_http(*words, **options):
        with http_server(tools, *words) as server:
            async with http_client(server.url, **options) as client:
                yield client

    return partial(over_http if transport == "http" else partial(stdio_client, tools), mode=mode)


def is_modern(client):
    return client.protocol_version == "2026-07-28"


async def test_tools_and_their_results(connect, tools):
    async with connect() as client:
        listed = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert list(listed) == ["add", "evaluate", "mark", "nap"]
        assert listed["add"].input_schema["properties"]["b"] == {"type": "integer", "default": 1}
        assert listed["add"].annotations.read_only_hint and listed["mark"].annotations.destructive_hint

        added = await client.call_tool("add", {"a": "2"})
        assert added.structured_content == json.loads(added.content[0].text) == {"sum": 3} and not added.is_error
        listing = await client.call_tool("evaluate", {"code": "[1, None]"})
        assert listing.structured_content == ([1, None] if is_modern(client) else None)
        image = (await client.call_tool("evaluate", {"code": repr(PNG)})).content[1]
        assert (image.mime_type, base64.b64decode(image.data)) == ("image/png", PNG)

        for arguments, said in [({"code": "1 / 0"}, "ZeroDivisionError"), ({"cod": "1"}, "Did you mean code?")]:
            failed = await client.call_tool("evaluate", arguments)
            assert failed.is_error and said in failed.content[0].text
        with pytest.raises(MCPError, match="Did you mean add") as raised:
            await client.call_tool("ad", {})
        assert raised.value.code == types.INVALID_PARAMS

        refused = await client.call_tool("mark", {"word": "a"})
        assert refused.is_error and "`toolcrib trust mark -C" in refused.content[0].text
        assert not (tools.work / "marks").exists()


async def test_calls_overlap_and_a_cancelled_one_loses_its_processes(connect, tools):
    async with connect() as client:
        async with anyio.create_task_group() as group:
            group.start_soon(client.call_tool, "nap")
            await until((tools.work / "pid").exists)
            assert (await client.call_tool("add", {"a": 1})).structured_content == {"sum": 2}
            group.cancel_scope.cancel()
        await until(lambda: has_ended((tools.work / "pid").read_text()))
        assert not (await client.call_tool("add", {"a": 1})).is_error


async def test_each_call_is_approved_apart(connect, tools):
    tools.build({"tools.txt": "*\nfs_write\n"})
    questions, actions = [], iter(["accept", "decline", "cancel", "accept"])

    async def person(_, form):
        questions.append(form.message)
        return types.ElicitResult(action=next(actions))

    async with connect(elicitation_callback=person) as client:
        results = [await client.call_tool("mark", {"word": word}) for word in "aab"]
        assert [result.is_error for result in results] == [False, True, True]
        assert "The user refused" in results[1].content[0].text
        assert questions == [f"Run mark?\n  word: {word}" for word in "aab"]
        assert (tools.work / "marks").read_text() == "a"

        assert not (await client.call_tool("fs_write", {"path": "marks", "contents": "new\n"})).is_error
        assert "| +new" in questions[-1] and (tools.work / "marks").read_text() == "new\n"


async def test_a_saved_script_is_built_and_announced(connect, tools):
    heard = []

    async def hear(message):
        heard.append(message)

    async def listen(client, task_status):
        async with client.listen(tools_list_changed=True) as events:
            task_status.started()
            async for event in events:
                heard.append(event)

    async with connect(message_handler=hear) as client, anyio.create_task_group() as group:
        await client.list_tools()
        if is_modern(client):
            await group.start(listen, client)
        for word in ("New", "Edited"):
            heard.clear()
            tools.write({"tools/fresh.sh": f"# @describe {word}.\nmain() {{ echo -n {word}; }}\n"})
            await until(lambda: any("ListChanged" in type(message).__name__ for message in heard))
            assert {tool.name: tool.description for tool in (await client.list_tools()).tools}["fresh"] == f"{word}."
            assert (await client.call_tool("fresh")).content[0].text == word
        group.cancel_scope.cancel()


async def test_a_tool_that_prints_shows_signs_of_life(tools):
    signs = []

    async def note(progress, total, message):
        signs.append((progress, message))

    async with stdio_client(tools) as client:
        await client.call_tool("evaluate", {"code": "print('private', file=sys.stderr)"}, progress_callback=note)
        await until(lambda: signs[:1] == [(1, None)])


async def test_find_offers_two_tools_that_reach_all(tools):
    async def person(_, form):
        return types.ElicitResult(action="accept" if form.message.startswith("Run mark?") else "decline")

    async with stdio_client(tools, "--find", elicitation_callback=person) as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == ["find_tools", "call_tool"]
        found = (await client.call_tool("find_tools", {"query": "adding numbers"})).structured_content[0]
        assert found["name"] == "add" and found["parameters"]["required"] == ["a"]
        added = await client.call_tool("call_tool", {"name": "add", "arguments": {"a": 4}})
        assert added.structured_content == {"sum": 5}
        marked = await client.call_tool("call_tool", {"name": "mark", "arguments": '{"word": "a"}'})
        assert marked.content[0].text == "marked"
        missed = await client.call_tool("call_tool", {"name": "ad"})
        assert missed.is_error and "Did you mean add?" in missed.content[0].text
