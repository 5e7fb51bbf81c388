"""From JSDoc and TypeScript to a schema."""

import jsonschema_rs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.languages.javascript_support import read, tool
from toolcrib.spec import object_schema

STRING, NUMBER, INTEGER, NULL = ({"type": name} for name in ("string", "number", "integer", "null"))
STRINGS = {"type": "array", "items": STRING}
A = object_schema({"a": STRING}, ["a"])
DECLARED = """
type Integer = number;
type Colour = "red" | "green";
enum Level { Low = "low", High = "high" }
enum Rank { First = 1, Second }
const SIZES = ["s", "m"] as const;
const UNITS = { km: 1000, m: 1 } as const;
interface Pair { a: string; b?: number }
interface Box<T = string> { a: T }
interface Wider extends Box { n: number }
interface Tree { children: Tree[] }
"""


def words(*values):
    return {"type": "string", "enum": list(values)}


def in_jsdoc(written):
    return f"/**\n * @param {{Object}} args\n * @param {{{written}}} args.x\n */\nexports.run = (args) => 1;"


def in_typescript(written):
    return f"{DECLARED}export function run(args: {{ x: {written} }}) {{}}"


@pytest.mark.parametrize(("spell", "name"), [(in_jsdoc, "job.js"), (in_typescript, "job.ts")])
@pytest.mark.parametrize(
    ("written", "schema"),
    [
        ("string", STRING),
        ("Integer", INTEGER),
        ("unknown", {}),
        ("object", {"type": "object"}),
        ("string[]", STRINGS),
        ("Array<string>", STRINGS),
        ("readonly string[] | number", {"anyOf": [STRINGS, NUMBER]}),
        ("'GET' | \"Post\"", words("GET", "Post")),
        ("'a|b' | '*' | '}' | 'it\\'s'", words("a|b", "*", "}", "it's")),
        ("('a' | 'b')[]", {"type": "array", "items": words("a", "b")}),
        ("1 | 2 | -3", {"type": "integer", "enum": [1, 2, -3]}),
        ("true | false", {"type": "boolean"}),
        ("'auto' | number", {"anyOf": [words("auto"), NUMBER]}),
        ("'a' | (string & {})", STRING),
        ("string | null", {"anyOf": [STRING, NULL]}),
        ("{ a: string }", A),
        ("Record<string, number>", {"type": "object", "additionalProperties": NUMBER}),
        ("Record<'a', string>", A),
        ("[number, number]", {"type": "array", "items": NUMBER, "minItems": 2, "maxItems": 2}),
        ("Date", {"type": "string", "format": "date-time"}),
        ("Set<string>", STRINGS),
        ("bigint", INTEGER),
    ],
)
def test_a_type_means_the_same_in_both_languages(crib, spell, name, written, schema):
    assert tool(crib, spell(written), name).schema == object_schema({"x": schema}, ["x"])


@pytest.mark.parametrize(
    ("written", "schema"),
    [
        ("String", STRING),
        ("*", {}),
        ("?", {}),
        ("!Array.<string>", STRINGS),
        ("?string", {"anyOf": [STRING, NULL]}),
        ("Object.<string, number>", {"type": "object", "additionalProperties": NUMBER}),
    ],
)
def test_the_spellings_that_only_jsdoc_has(crib, written, schema):
    assert tool(crib, in_jsdoc(written)).schema["properties"]["x"] == schema


@pytest.mark.parametrize(
    ("written", "schema"),
    [
        ("Colour", words("red", "green")),
        ("Level", words("low", "high")),
        ("Level.Low", words("low")),
        ("keyof typeof Level", words("Low", "High")),
        ("Rank", {"type": "integer", "enum": [1, 2]}),
        ("(typeof SIZES)[number]", words("s", "m")),
        ("typeof SIZES[number]", words("s", "m")),
        ("keyof typeof UNITS", words("km", "m")),
        ("Exclude<Colour, 'red'>", words("green")),
        ("Pair['a']", STRING),
        ("Pick<Pair, 'a'>", A),
        ("Omit<Pair, 'b'>", A),
        ("Partial<Box>", object_schema({"a": STRING}, [])),
        ("Box<Box>", object_schema({"a": A}, ["a"])),
        ("Wider", object_schema({"a": STRING, "n": NUMBER}, ["a", "n"])),
        ("Box & { n?: number }", object_schema({"a": STRING, "n": NUMBER}, ["a"])),
        ("{ [K in Colour]?: number }", object_schema({"red": NUMBER, "green": NUMBER}, [])),
        ("Tree", object_schema({"children": {"type": "array", "items": {"type": "object"}}}, ["children"])),
    ],
)
def test_declared_types_are_written_out(crib, written, schema):
    assert tool(crib, in_typescript(written), "job.ts").schema["properties"]["x"] == schema


def test_comments_on_an_interface_describe_and_limit_it(crib):
    source = """
        interface Args {
          /** The city */
          city: string; // not this
          /**
           * How many days
           * @minimum 1
           * @default 3
           */
          days?: number;
          unit: string | null | undefined; // The unit
          lang?: string;
        }
        export const run = async ({ city, lang = "en" }: Args) => city;
    """
    assert tool(crib, source, "job.ts").schema == object_schema(
        {
            "city": {**STRING, "description": "The city"},
            "days": {**NUMBER, "description": "How many days", "minimum": 1, "default": 3},
            "unit": {**STRING, "description": "The unit"},
            "lang": {**STRING, "default": "en"},
        },
        ["city"],
    )


def test_dotted_params_nest_in_objects_and_arrays(crib):
    source = """
        /**
         * @param {Object} args
         * @param {Object[]} args.rows - The rows,
         *   one a line
         * @param {string} args.rows[].a
         * @param {string=} args.note
         */
        exports.run = ({ rows }) => rows;
    """
    rows = {"type": "array", "items": A, "description": "The rows,\none a line"}
    assert tool(crib, source).schema == object_schema({"rows": rows, "note": STRING}, ["rows"])


@pytest.mark.parametrize(
    ("tag", "default"),
    [
        ("{number} [x=1.5]", 1.5),
        ("{boolean} [x=false]", False),
        ("{string} [x='a ] b']", "a ] b"),
        ("{string} [x=two words]", "two words"),
        ("{string} [x=10]", "10"),
        ("{string[]} [x=['a']]", ["a"]),
        ("{number} [x = LIMIT]", 7),
    ],
)
def test_defaults_in_brackets(crib, tag, default):
    source = f"const LIMIT = 7;\n/**\n * @property {tag} - Text\n */\nexports.run = (args) => 1;"
    assert tool(crib, source).schema["properties"]["x"]["default"] == default


@pytest.mark.parametrize("tag", ["{number} [x=many]", "{string} [x=process.cwd()]", "{string} [x=process.env.HOME]"])
def test_a_default_that_is_no_value_is_not_filled_in(crib, tag):
    script = read(crib, f"/**\n * @property {tag}\n */\nexports.run = (args) => 1;")
    assert "default" not in script.tools[0].schema["properties"]["x"]
    assert [(problem.line, problem.warning) for problem in script.problems] == [(2, True)]


@pytest.mark.parametrize(
    "source",
    [
        "/** @param {string} a */ exports.run = (a) => 1",
        "/** @param {string} a */ exports.run = ({ a }) => 1",
        "/** @param {{a: string}} args */ exports.run = (args, context) => 1",
        "/** @param {string} args.a */ exports.run = (args) => 1",
        "/** @typedef {{a: string}} Args */\n\n/** @param {Args} args */ exports.run = retried(() => 1)",
        "/** @typedef {Object} Args @property {string} a @param {Object} args */ exports.run = (args) => 1",
        "/** @type {(args: {a: string}) => number} */ exports.run = (args) => 1",
    ],
)
def test_ways_to_declare_one_parameter(crib, source):
    assert tool(crib, source).schema == A


@pytest.mark.parametrize(
    "source",
    [
        "export function run(a: string) {}",
        "export function run(args?: { a: string }) {}",
        "export function run<T extends { a: string }>(args: T) {}",
        "export const run: (args: { a: string }) => void = ({ a }) => {};",
        "type Tool<T> = (args: T) => void; export const run: Tool<{ a: string }> = (args) => {};",
        "export function run(args: { a: string }, context?: Unknown) {}",
    ],
)
def test_ways_to_declare_one_parameter_in_typescript(crib, source):
    assert tool(crib, source, "job.ts").schema == A


def test_a_union_of_objects_is_one_object_at_the_top(crib):
    source = "export function run(args: { op: 'get' } | { op: 'set'; value: number }) {}"
    assert tool(crib, source, "job.ts").schema == object_schema({"op": words("get", "set"), "value": NUMBER}, ["op"])


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("job.ts", "import type { Args } from './_types';\nexport function run(args: Args) {}"),
        ("job.ts", "import { type Args as B } from './_types.js';\nexport function run(args: B) {}"),
        ("job.ts", "import * as T from './_types.ts';\nexport function run(args: T.Args) {}"),
        ("job.js", "/** @param {import('./_types').Args} args */\nexports.run = (args) => 1;"),
        ("job.js", "/** @import { Args } from './_types' */\n/** @param {Args} args */\nexports.run = (args) => 1;"),
    ],
)
def test_types_come_from_helpers(crib, name, source):
    script = read(crib, source, name, _types_ts="export * from './_more';", _more_ts="export type Args = {a: string}")
    assert (script.tools[0].schema, script.problems) == (A, [])
    assert [path.name for path in script.helpers] == ["_types.ts", "_more.ts"]


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("job.js", in_jsdoc("Customer")),
        ("job.js", in_jsdoc("function(string): void")),
        ("job.ts", "import type { Customer } from 'shop';\nexport function run(args: {\n x: Customer }) {}"),
        ("job.js", "exports.run = ({\n\n x }) => x;"),
    ],
)
def test_an_unknown_type_is_a_warning_with_its_line(crib, name, source):
    script = read(crib, source, name)
    assert script.tools[0].schema["properties"] == {"x": {}}
    assert [(problem.path.name, problem.line, problem.warning) for problem in script.problems] == [(name, 3, True)]


@pytest.mark.parametrize(
    "source",
    [
        "export function run(args: z.infer<typeof Args>) {}",
        "export function run(args: Record<string, unknown>) {}",
        "interface Args extends Elsewhere { a: string }\nexport function run(args: Args) {}",
        "export function run(args) {}",
    ],
)
def test_parameters_that_are_not_all_known_are_not_refused(crib, source):
    assert jsonschema_rs.is_valid(read(crib, source, "job.ts").tools[0].schema, {"a": "x", "other": 1})


@pytest.mark.parametrize(
    "step",
    [
        "type T{n} = {{ a: T{m}; b: T{m} }};",
        "type T{n} = Two<T{m}>;",
        "type T{n} = Record<'a' | 'b', T{m}>;",
        "type T{n} = [T{m}, 1];",
    ],
)
def test_types_that_double_at_each_step_are_refused_at_once(crib, step):
    steps = "\n".join(step.format(n=n, m=n + 1) for n in range(40))
    source = f"type Two<T> = {{ a: T; b: T }};\n{steps}\ntype T40 = string;\nexport function run(args: {{x: T0}}) {{}}"
    assert "limit of 200,000 steps" in read(crib, source, "job.ts").problems[0].message


def test_long_unions_and_interfaces_are_read_whole(crib):
    choices = " | ".join(f"'c{n}'" for n in range(5000))
    members = "\n".join(f"p{n}: string;" for n in range(5000))
    schema = tool(crib, f"export function run(args: {{ x: {choices};\n{members} }}) {{}}", "job.ts").schema
    assert (len(schema["properties"]), len(schema["properties"]["x"]["enum"])) == (5001, 5000)


LEAVES = "string number null never any undefined 1 'a' Pair Tree Level Rank.First Colour Date Nope {} []"
TYPES = st.recursive(
    st.sampled_from(LEAVES.split()),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                *("{}[]", "({} | {})", "({} & {})", "[{}, {}?]", "[{}, ...{}]", "{{ a?: {}; [k: string]: {} }}"),
                *("keyof {}", "{}[{}]", "typeof {}", "{{ [K in {}]: {} }}", "Box<{}>", "Set<{}>", "Partial<{}>"),
                *("Record<{}, {}>", "Pick<{}, {}>", "Exclude<{}, {}>", "NonNullable<{}>", "Map<{}, {}>"),
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=6,
)


@settings(max_examples=200)
@given(written=TYPES)
def test_any_type_gives_a_valid_schema_or_a_problem(crib, written):
    for source in (in_typescript(written), f"{DECLARED}export function run(x: {written}) {{}}", in_jsdoc(written)):
        script = read(crib, source, "job.ts")
        assert script.tools or script.problems
        assert all(jsonschema_rs.meta.is_valid(tool.schema) and "x-" not in str(tool.schema) for tool in script.tools)
