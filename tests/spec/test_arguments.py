import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolcrib.spec import CribError, object_schema
from toolcrib.spec.arguments import conform, parse

INTEGER, TEXT = {"type": "integer"}, {"type": "string"}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
)


def repaired(text, schema):
    return conform(parse(f'{{"x": {text}}}'), object_schema({"x": schema}, []))


@pytest.mark.parametrize(
    ("text", "schema", "wanted"),
    [
        ('"21"', INTEGER, 21),
        ("21.0", INTEGER, 21),
        ('"9007199254740993"', INTEGER, 9007199254740993),
        ('" 2.5 "', {"type": "number"}, 2.5),
        ("7", TEXT, "7"),
        ("1.10", TEXT, "1.10"),
        ("true", TEXT, "true"),
        ('"False"', {"type": "boolean"}, False),
        ('"[\\"1\\"]"', {"type": "array", "items": INTEGER}, [1]),
        ('"{\\"n\\": \\"1\\", \\"m\\": null}"', object_schema({"n": INTEGER, "m": TEXT}, ["n"]), {"n": 1}),
        ('["1", 2]', {"type": "array", "prefixItems": [INTEGER, TEXT]}, [1, "2"]),
        ('"7"', {"anyOf": [INTEGER, TEXT]}, "7"),
        ('"7"', {"type": ["integer", "null"]}, 7),
        ("null", {"anyOf": [INTEGER, {"type": "null"}]}, None),
        ('{"b": "1"}', {"anyOf": [object_schema({"a": TEXT}, "a"), object_schema({"b": INTEGER}, "b")]}, {"b": 1}),
    ],
)
def test_repairs_what_is_lossless(text, schema, wanted):
    assert json.dumps(repaired(text, schema)) == json.dumps({"x": wanted})


@pytest.mark.parametrize(
    ("text", "schema"),
    [
        ("1.5", INTEGER),
        ('"007"', INTEGER),
        ("true", INTEGER),
        ('"1e999"', {"type": "number"}),
        ('"yes"', {"type": "boolean"}),
        ('"a"', {"type": "array"}),
        ("[1]", TEXT),
    ],
)
def test_refuses_what_would_be_a_guess(text, schema):
    with pytest.raises(CribError, match="invalid arguments: x: "):
        repaired(text, schema)


def test_every_mistake_is_named_at_once():
    with pytest.raises(CribError) as error:
        conform({"cuont": 1, "size": "big"}, object_schema({"count": INTEGER, "size": INTEGER}, ["count"]))
    for part in ('"count" is a required', "Did you mean count?", 'size: "big" is not'):
        assert part in str(error.value)


@pytest.mark.parametrize("text", ["", "  ", "null", "{}", "\ufeff{}", '"{}"'])
def test_nothing_is_no_arguments(text):
    assert parse(text) == {}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": 1', "not valid JSON"),
        ('{"a": NaN}', "not a number"),
        ('{"a": ["\\ud800"]}', "not valid Unicode"),
        ('{"a": {"\\ud800": 1}}', "not valid Unicode"),
        ("[1]", "must be a JSON object"),
        ("[" * 100_000, "nested deeper"),
        ('{"a":' + "[" * 70 + "]" * 70 + "}", "nested deeper"),
        (" " * (65 << 20), "larger than the limit"),
    ],
    ids=range(8),
)
def test_bad_text_names_its_cause(text, cause):
    with pytest.raises(CribError, match=cause):
        conform(parse(text), {"type": "object"})


def test_a_schema_never_fetches_anything():
    with pytest.raises(CribError, match="schema is not valid"):
        conform({}, {"$ref": "file:///nowhere/schema.json"})


@given(JSON)
def test_what_fits_is_left_as_it_is(value):
    assert json.dumps(conform(parse(json.dumps({"x": [value]})), {"type": "object"})) == json.dumps({"x": [value]})


@given(JSON, st.sampled_from(["string", "integer", "number", "boolean", "array", "object"]))
def test_a_repair_is_final(value, kind):
    schema = object_schema({"x": {"type": kind}}, [])
    with contextlib.suppress(CribError):
        once = conform({"x": value}, schema)
        assert conform(once, schema) == once
