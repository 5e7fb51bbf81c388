import mcp_types as types
import pytest
from mcp.shared.exceptions import MCPError

from tests.mcp_server.support import stdio_client

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

GUIDE = {
    "agents/guide/index.yaml": """
        name: Guide
        description: Shows people round.
        instructions: "Show {{guest}} round {{city}}. {{__tools__}}"
        variables: [{name: guest, description: Who it is}, {name: city}, {name: pace, default: slow}]
        documents: [notes]
    """,
    "agents/guide/tools.sh": '# @cmd Say where we are.\nwhere() { echo -n "$LLM_AGENT_VAR_CITY"; }\n',
    "agents/guide/notes/café #1.md": "# Cafés\nThe best is by the harbour.\n",
    "agents/guide/private.md": "Not a document.",
}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_an_agent_is_tools_a_prompt_and_resources(tools, mode):
    async with stdio_client(tools.build(GUIDE), "--agent", "guide", "--set", "city=Oslo", mode=mode) as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == ["where", "search_documents"]
        assert (await client.call_tool("where")).content[0].text == "Oslo"
        assert "harbour" in (await client.call_tool("search_documents", {"query": "cafe"})).content[0].text
        with pytest.raises(MCPError, match="no tool 'add'"):
            await client.call_tool("add", {"a": 1})

        [prompt] = (await client.list_prompts()).prompts
        assert {one.name: one.required for one in prompt.arguments} == {"guest": True, "city": False, "pace": False}
        [message] = (await client.get_prompt("guide", {"guest": "Ada", "city": ""})).messages
        assert message.content.text.startswith("Show Ada round Oslo. 1. where: Say where we are.")
        with pytest.raises(MCPError, match="needs the variable guest"):
            await client.get_prompt("guide")

        [resource] = (await client.list_resources()).resources
        assert resource.uri == "toolcrib://guide/notes/caf%C3%A9%20%231.md"
        assert "by the harbour" in (await client.read_resource(resource.uri)).contents[0].text
        for name in ("private.md", "notes/../private.md"):
            with pytest.raises(MCPError) as raised:
                await client.read_resource(f"toolcrib://guide/{name}")
            assert raised.value.code == (-32002 if mode == "legacy" else types.INVALID_PARAMS)


async def test_many_documents_come_in_pages(crib):
    crib.build(GUIDE | {f"agents/guide/notes/{n}.txt": "A note." for n in range(600)})
    async with stdio_client(crib, "--agent", "guide") as client:
        first = await client.list_resources()
        second = await client.list_resources(cursor=first.next_cursor)
        assert len({one.uri for one in first.resources + second.resources}) == 601 and second.next_cursor is None


def test_mistakes_in_the_command_are_named(crib):
    crib.build(GUIDE)
    for words, said in {
        "--agent gide": "Did you mean guide?",
        "--agent guide --set citty=Oslo": "Did you mean city?",
        "--http localhost": "is not PORT or HOST:PORT",
        "--allow-host crib.example": "go with --http",
    }.items():
        done = crib.toolcrib("mcp", *words.split())
        assert done.returncode and not done.stdout and said in done.stderr
