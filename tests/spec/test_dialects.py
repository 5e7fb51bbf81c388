"""Each export keeps to its provider's rules, and what a model writes under them is what the tool wants."""

import json
import re

import jsonschema_rs
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from toolcrib.spec import Meta, Tool, object_schema
from toolcrib.spec.arguments import conform
from toolcrib.spec.dialects import DIALECTS, declare

STRING, INTEGER = {"type": "string"}, {"type": "integer"}
BOOKING = object_schema(
    {
        "city": {**STRING, "description": "Where to", "minLength": 2},
        "nights": {**INTEGER, "default": 1, "minimum": 1},
        "stars": {**INTEGER, "enum": [3, 4, 5]},
        "guest": object_schema({"name": STRING, "age": INTEGER}, ["name"]),
        "extras": {"type": "object", "additionalProperties": INTEGER},
        "room": {"anyOf": [INTEGER, STRING, {"type": "null"}], "description": "A number or a name"},
    },
    ["city"],
)


def tool(schema, description="Book a room.", **more):
    return Tool("book_room", description, schema, Meta(), "python", None)._replace(**more)


def parameters(schema, dialect):
    [declared] = declare([tool(schema)], dialect)
    declared = declared.get("function", declared)
    return declared.get("parameters") or declared.get("input_schema")


def nodes(node, depth=1):
    yield node, depth
    for part in node.get("anyOf", ()):
        yield from nodes(part, depth)
    for part in (*node.get("properties", {}).values(), *([node["items"]] if "items" in node else [])):
        yield from nodes(part, depth + 1)


def assert_plain(root):
    assert root["type"] == "object" and "properties" in root and not root.keys() & {"anyOf", "oneOf", "allOf", "not"}
    for node, _ in nodes(root):
        assert "$ref" not in node and (node.get("type") != "array" or "items" in node)


def assert_strict(root):
    allowed = "type description properties required additionalProperties items anyOf enum pattern format minimum"
    assert sum(len(node.get("enum", ())) for node, _ in nodes(root)) <= 1000
    for node, depth in nodes(root):
        assert node.keys() <= {*allowed.split(), "maxItems"} and ("type" in node) != ("anyOf" in node) and depth <= 10
        if node.get("type") == "object":
            assert node["additionalProperties"] is False and node["required"] == list(node["properties"])


def assert_gemini(root):
    allowed = "type description properties required items anyOf enum pattern format minimum maxItems minLength nullable"
    for node, _ in nodes(root):
        assert node.keys() <= set(allowed.split()) and (list(node) == ["anyOf"] or node["type"] != "null")
        assert "enum" not in node or node["type"] == "string"
        assert (node.get("type") == "object") == bool(node.get("properties"))
        assert set(node.get("required", ())) <= set(node.get("properties", ()))


@pytest.mark.slow
def test_the_sdks_take_their_own_dialects():
    from anthropic.types import ToolParam
    from mcp_types import Tool as McpTool
    from openai.types.chat import ChatCompletionFunctionToolParam
    from openai.types.responses import FunctionToolParam

    chat = ChatCompletionFunctionToolParam
    for dialect, kind in {"openai": chat, "openai-strict": chat, "openai-responses": FunctionToolParam}.items():
        [declared] = declare([tool(BOOKING)], dialect)
        assert TypeAdapter(kind).validate_python(declared) == declared
    [declared] = declare([tool(BOOKING)], "anthropic")
    assert declared.keys() <= ToolParam.__annotations__.keys() and declared["input_schema"] == BOOKING
    assert McpTool.model_validate(declare([tool(BOOKING)], "mcp")[0]).input_schema == BOOKING


def test_a_strict_reply_is_repaired_to_what_the_tool_wants():
    strict = parameters(BOOKING, "openai-strict")
    assert strict["properties"]["city"] == {**STRING, "description": "Where to. At least 2 characters."}
    assert strict["properties"]["nights"]["description"] == "Default: 1."
    reply = dict.fromkeys(BOOKING["properties"]) | {"city": "Oslo", "guest": {"name": "A", "age": None}}
    reply["extras"] = '{"cots": 1}'
    jsonschema_rs.validate(strict, reply)
    assert conform(reply, BOOKING) == {"city": "Oslo", "guest": {"name": "A"}, "extras": {"cots": 1}, "room": None}


def test_gemini_is_told_in_words_what_it_cannot_be_told_in_keywords():
    said = parameters(BOOKING, "gemini")["properties"]
    assert said["stars"] == {**INTEGER, "description": "One of: 3, 4, 5."}
    assert said["extras"] == {**STRING, "description": "Values: integer. A JSON object, written as text."}
    assert said["room"]["anyOf"][0] == {**INTEGER, "description": "A number or a name", "nullable": True}
    assert declare([tool(object_schema({}, []))], "gemini") == [{"name": "book_room", "description": "Book a room."}]
    dashed = object_schema({"dry-run": STRING}, [])
    assert declare([tool(dashed)], "gemini")[0]["parametersJsonSchema"] == dashed


def test_strict_ceilings():
    deep = STRING
    for _ in range(15):
        deep = object_schema({"in": deep}, ["in"])
    many = {f"choice{n}": {**STRING, "enum": [f"v{i}" for i in range(200)]} for n in range(8)}
    strict = parameters(object_schema({"deep": deep, **many}, many), "openai-strict")
    assert_strict(strict)
    assert '"v199"' in strict["properties"]["choice7"]["description"]


def test_openai_gets_all_of_a_long_description():
    text = " ".join(f"word{n}" for n in range(400))
    function = declare([tool(BOOKING, text)], "openai")[0]["function"]
    assert len(function["description"]) <= 1024
    assert f"{function['description']} {function['parameters']['description']}" == text


def test_references_are_written_out_and_cannot_run_away():
    tree = {"type": "object", "properties": {"kids": {"type": "array", "items": {"$ref": "#/$defs/tree"}}}}
    schema = {"type": "object", "properties": {"$ref": {"$ref": "#/$defs/tree"}}, "$defs": {"tree": tree}}
    assert parameters(schema, "anthropic")["properties"]["$ref"]["properties"]["kids"]["items"] == {"type": "object"}
    doubling = {str(n): object_schema({key: {"$ref": f"#/$defs/{n + 1}"} for key in "ab"}, []) for n in range(200)}
    assert len(json.dumps(parameters({"$ref": "#/$defs/0", "$defs": doubling}, "openai"))) < 1 << 20


def test_a_union_at_the_root_becomes_an_object():
    either = {"type": "object", "oneOf": [object_schema({name: STRING}, [name]) for name in ("id", "url")]}
    said = parameters(either, "anthropic")
    assert list(said["properties"]) == ["id", "url"] and said["description"].startswith("At least one of: ")


LEAVES = st.sampled_from(
    [
        *({"type": kind} for kind in ("string", "integer", "null", "object", "array")),
        *({}, True, {"const": 1}, {"const": "a"}, {"enum": ["a", 1, None]}, {"$ref": "#"}, {"$ref": "#/nowhere"}),
        {"type": ["string", "null"], "enum": ["a", None], "default": "a"},
        {**STRING, "format": "uri", "pattern": "^(?!x)", "minLength": 1, "description": "Text"},
        {"type": "number", "minimum": 0, "not": {"const": 3}},
    ]
)
NAMES = st.sampled_from(["a", "type", "items", "description", "properties"])
SCHEMAS = st.recursive(
    LEAVES,
    lambda part: st.one_of(
        st.builds(lambda items: {"type": "array", "items": items}, part),
        st.builds(lambda parts: {"type": "array", "prefixItems": parts, "maxItems": 2}, st.lists(part, min_size=1)),
        st.dictionaries(st.sampled_from(["anyOf", "oneOf", "allOf"]), st.lists(part, min_size=1), max_size=1),
        st.fixed_dictionaries(
            {"properties": st.dictionaries(NAMES, part), "required": st.lists(NAMES, unique=True)},
            optional={"type": st.sampled_from(["object", ["object", "string"]]), "additionalProperties": part},
        ),
    ),
    max_leaves=12,
)


@given(st.dictionaries(NAMES, SCHEMAS, min_size=1))
def test_any_schema_comes_out_inside_the_rules(properties):
    schema = object_schema(properties, list(properties)[:1])
    before = json.dumps(schema)
    for dialect in ("aichat", "openai", "openai-strict", "openai-responses", "anthropic", "gemini"):
        assert_plain(parameters(schema, dialect))
    assert_strict(parameters(schema, "openai-strict"))
    assert_gemini(parameters(schema, "gemini"))
    assert json.dumps(schema) == before


def test_the_catalog_lists_what_is_left_to_bind():
    [entry] = declare([tool(BOOKING).bind({"stars": 4})], "catalog")
    assert entry["label"] == "Book room" and "stars" not in [parameter["name"] for parameter in entry["parameters"]]
    city = {"name": "city", "label": "City", "description": "Where to", "required": True}
    assert entry["parameters"][0] == city | {"schema": {**STRING, "minLength": 2}}


@pytest.mark.slow
def test_the_command(crib):
    crib.build({"tools.txt": "demo_sh\nget_current_time\nfs_cat\n", "agents.txt": "demo\n"})
    for dialect in DIALECTS:
        assert len(json.loads(crib.toolcrib("export", dialect).stdout)) == 3
    assert re.findall(r'"name": "(\w+)"', crib.toolcrib("export", "gemini", "fs_*").stdout) == ["fs_cat"]
    assert json.loads(crib.toolcrib("export", "mcp", "--agent", "demo").stdout)[0]["name"] == "greet"
    missed = crib.toolcrib("export", "openai", "fs_cot")
    assert (missed.returncode, missed.stdout) == (1, "") and "Did you mean fs_cat?" in missed.stderr
