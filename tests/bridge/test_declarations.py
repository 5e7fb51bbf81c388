"""Reading `mcp.json`, and naming and mending what servers declare. No server runs here."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolcrib import bridge
from toolcrib.bridge.config import Entry
from toolcrib.bridge.names import name_for
from toolcrib.bridge.schemas import mended
from toolcrib.bridge.secrets import hider, written_in
from toolcrib.bridge.server import resolve
from toolcrib.spec import CribError, Meta, Tool
from toolcrib.spec.arguments import conform
from toolcrib.spec.dialects import DIALECTS, declare


def problems(root, text):
    (root / "mcp.json").write_bytes(text.encode())
    tools, found = bridge.discover(root, {"HOME": str(root), "PATH": "/usr/bin:/bin"}, connect=False, dotenv={})
    assert not tools
    return "\n".join(map(str, found))


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("hunter2", "the MCP server git is not an object"),
        ({"command": "sh", "args": "hunter2"}, 'mcp.json:3: the MCP server git has a wrong "args"'),
        ({"command": "sh", "env": {"A": ["hunter2"]}}, 'wrong "env"'),
        ({"comand": "sh"}, "Did you mean command?"),
        ({"url": "hunter2"}, "Begin it with https://"),
        ({"command": "no-such-server"}, "needs no-such-server, which is not installed"),
        ({"command": "sh --key hunter2"}, 'Put its arguments in "args"'),
        ({"command": "sh\ud800"}, "cannot pass to a program"),
        ({"command": "sh", "cwd": "nowhere"}, "no folder"),
        ({"command": "sh", "env": {"A": "${UNSET}"}}, "needs the variable UNSET"),
        ({"command": "sh", "autoApprove": []}, "warning: the MCP server git has not listed its tools yet"),
        ({"command": "no-such-server", "disabled": True}, "^$"),
    ],
)
def test_a_mistake_is_named_without_its_value(tmp_path, entry, said):
    text = problems(tmp_path, "\ufeff" + json.dumps({"mcpServers": {"git": entry}}, indent="\t").replace("\n", "\r\n"))
    assert re.search(said, text) and "hunter2" not in text


def test_a_file_of_another_shape_is_explained(tmp_path):
    assert '"mcpServers"' in problems(tmp_path, '{"servers": {}}')
    assert "mcp.json:2: is not valid JSON: a comma" in problems(tmp_path, '{\n"mcpServers": {},}')
    assert "nested too deeply" in problems(tmp_path, "[" * 100_000)
    assert problems(tmp_path, "") == ""


def anything(keys, words):
    leaves = st.none() | st.booleans() | st.integers(-2, 3) | st.floats() | st.sampled_from(words)
    return st.recursive(
        leaves, lambda v: st.lists(v, max_size=3) | st.dictionaries(st.sampled_from(keys), v, max_size=5)
    )


SETTINGS = ["command", "args", "env", "cwd", "url", "headers", "timeout", "a"]


@given(st.dictionaries(st.sampled_from(SETTINGS), anything(SETTINGS, ["sh", "", "\0", "\ud800", "${", "http://["])))
def test_no_entry_gives_a_traceback(tmp_path, entry):
    assert "the MCP server s " in problems(tmp_path, json.dumps({"mcpServers": {"s": entry}}))


@pytest.mark.parametrize(
    ("server", "tool", "prefix", "taken", "name"),
    [
        ("My-Git", "getStatus", True, set(), "my_git_getstatus"),
        ("git", "git-log", False, set(), "git_log"),
        ("1password", "items.list/é", True, set(), "_1password_items_list__"),
        ("web", "search", False, {"search"}, "web_search"),
        ("a", "b-c", True, {"a_b_c"}, "a_b_c_[0-9a-f]{8}"),
        ("a", "x" * 100, True, set(), "a_x{53}_[0-9a-f]{8}"),
    ],
)
def test_names_are_llm_functions_made_portable(server, tool, prefix, taken, name):
    assert re.fullmatch(name, name_for(server, tool, prefix=prefix, taken=taken))


def accepts(schema, value):
    try:
        conform({"a": value}, mended({"properties": {"a": schema}, "$defs": {"n": {"type": "integer"}}}, str))
    except CribError as error:
        assert "invalid arguments" in str(error)
        return False
    return True


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"$ref": "#/$defs/n"}, 1, "x"),
        ({"type": "string", "pattern": "(?P<unclosed"}, "x", []),
        ({"type": "string", "pattern": "^a"}, "ab", "b"),
        ({"type": "number", "minimum": 1, "exclusiveMinimum": True, "required": True}, 2, 0),
        ({"type": "array", "items": [{"type": "integer"}, {"type": "object"}]}, [1, {}], [{}, 1]),
        ({"type": "String", "nullable": True, "enum": ["x"]}, None, "y"),
        ({"type": "object", "properties": {"a": {"$ref": "#/properties/a"}}}, {"a": {"a": {"a": {}}}}, {"a": 1}),
        ({"oneOf": [{"type": "object", "not": {"required": ["x"]}}, {"type": "object"}]}, {"x": 1}, 1),
        ({"type": "object", "patternProperties": {"^x": {}}, "additionalProperties": False}, {"x1": 1}, 1),
    ],
)
def test_a_mended_schema_still_checks_what_it_can(schema, good, bad):
    assert accepts(schema, good) and not accepts(schema, bad)


def test_references_that_multiply_stay_small():
    definitions = {str(n): {"properties": {k: {"$ref": f"#/$defs/{n + 1}"} for k in "abcd"}} for n in range(40)}
    for definition in definitions.values():
        definition["description"] = "long " * 1000
    assert len(json.dumps(mended({"$ref": "#/$defs/0", "$defs": definitions}, str))) < 300_000


KEYWORDS = [
    *("type", "properties", "items", "prefixItems", "anyOf", "oneOf", "allOf", "not", "$ref", "additionalProperties"),
    *("enum", "const", "default", "required", "description", "pattern", "minimum", "maxLength", "nullable", "a"),
]
SCHEMAS = anything(KEYWORDS, ["object", "array", "string", "null", "#", "#/properties", "(", "a", "\ud800"])


@settings(max_examples=150)
@given(st.dictionaries(st.sampled_from(KEYWORDS), SCHEMAS, max_size=4), SCHEMAS)
def test_whatever_is_declared_can_be_checked_and_rendered(root, parameter):
    schema = mended({**root, "properties": {"a": parameter}}, str)
    try:
        conform({"a": [{"a": "1"}]}, schema)
    except CribError as error:
        assert "invalid arguments" in str(error)
    tool = Tool("t", "T", schema, Meta(), "mcp", Path("mcp.json"))
    for dialect in DIALECTS:
        json.dumps(declare([tool], dialect), allow_nan=False, ensure_ascii=False).encode()


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "sh", "env": {"PASSWORD": "hunter2"}},
        {"command": "sh", "env": {"DATABASE": "postgres://me:hunter2@db/x"}},
        {"command": "sh", "args": ["postgres://me:hunter2@db/x"]},
        {"command": "sh", "args": ["--api-key", "hunter2"]},
        {"command": "sh", "args": ["--token=hunter2"]},
        {"command": "sh", "args": ["-e", "API_KEY=${FROM_DOTENV}"]},
        {"command": "sh", "args": ["--header", "Authorization: Bearer hunter2"]},
        {"url": "https://example.com/mcp?a=b&apiKey=hunter2"},
        {"url": "https://example.com/mcp", "headers": {"Authorization": "Bearer hunter2"}},
    ],
)
def test_a_secret_is_known_wherever_it_is_written(tmp_path, entry):
    server = resolve(Entry("s", entry, tmp_path / "mcp.json", 1), {"PATH": "/usr/bin:/bin", "FROM_DOTENV": "hunter2"})
    assert hider(server)("db at example.com refused hunter2") == "db at example.com refused «secret»"


def test_the_secrets_written_in_the_file_need_no_server(tmp_path):
    entry = {"command": "no-such-server", "args": ["--token", "hunter2", 80], "env": {"KEY": "${UNSET}", "PORT": 80}}
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"s": entry}}))
    assert list(written_in(tmp_path)) == ["hunter2"]


def test_names_paths_and_plain_words_are_no_secrets(tmp_path):
    entry = {"command": "sh", "args": ["-y", "@scope/server-github", "/srv/x"], "env": {"MODE": "production"}}
    text = "@scope/server-github in /srv/x for production"
    assert hider(resolve(Entry("s", entry, tmp_path / "mcp.json", 1), {"PATH": "/usr/bin:/bin"}))(text) == text
