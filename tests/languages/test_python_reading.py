"""What is read from a Python script, none of which is run."""

import json
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolcrib.languages import Site, python
from toolcrib.languages.python.docstrings import parse_docstring

TEXT, WHOLE, NUMBER, NULL = ({"type": kind} for kind in ("string", "integer", "number", "null"))
IMPORTS = """\
import datetime as dt, enum, typing as t
from dataclasses import dataclass, field
from pathlib import Path
from typing import *
from pydantic import BaseModel, Field, PositiveInt
"""


@pytest.fixture
def read(crib):
    def read(source, helpers=None, *, agent=False):
        crib.write(helpers or {})
        path = crib.root / ("agents/a/tools.py" if agent else "tools/job.py")
        return python.read(path, textwrap.dedent(source).lstrip("\n"), Site(crib.root, {}), agent=agent)

    return read


@pytest.fixture
def schema_of(read):
    def schema_of(parameter, definitions="", helpers=None):
        script = read(f"{IMPORTS}{textwrap.dedent(definitions)}\ndef run(x: {parameter}): ...", helpers)
        assert not script.problems
        return script.tools[0].schema["properties"]["x"]

    return schema_of


def record(properties, required):
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


@pytest.mark.parametrize(
    "section",
    [
        "Args:\n    n (int): How many,\n        note: at most",
        "\nParameters:\n  - n (int): How many,\n    note: at most\n\nReturns:\n  n: no parameter",
        "\nArgs:\nn (int): How many,\nnote: at most",
        "\nArgs:\n\tn (int) -- How many,\n\t\tnote: at most\n\nExample:\n\tn: 3",
        "\nParameters\n----------\nn : int\n    How many,\n    note: at most\n\nReturns\n-------\nstr",
        "\n:param n: How many,\n    note: at most\n:type n: int\n:returns: text",
        "\n@param n: How many,\n    note: at most\n@type n: int",
    ],
)
def test_docstring_styles(read, section):
    [tool] = read('def run(n):\n    """Count.\n' + textwrap.indent(section, "    ") + '\n    """').tools
    assert tool.description == "Count."
    assert tool.schema == record({"n": {**WHOLE, "description": "How many, note: at most"}}, ["n"])


def test_types_in_prose_and_documented_kwargs(read):
    [tool] = read('''
        def run(tags, mode, size=3, **options):
            """Tag.

            Args:
                tags (list of strings, optional):
                mode ({'a', 'b'}):
                deep (bool): Look inside
                **options: The rest
            """
    ''').tools
    properties = {
        "tags": {"type": "array", "items": TEXT},
        "mode": {**TEXT, "enum": ["a", "b"]},
        "size": {**WHOLE, "default": 3},
        "deep": {"type": "boolean", "description": "Look inside"},
    }
    assert tool.schema == {"type": "object", "properties": properties, "required": ["mode"]}


@pytest.mark.parametrize(
    ("hint", "expected"),
    [
        ("'t.Optional[List[int]]'", {"type": "array", "items": WHOLE}),
        ("Union[int, str, None]", {"anyOf": [WHOLE, TEXT]}),
        ("int | float", NUMBER),
        ("list[str | None]", {"type": "array", "items": {"anyOf": [TEXT, NULL]}}),
        ("Literal['a', 1] | Literal['b', None]", {"anyOf": [{**TEXT, "enum": ["a", "b"]}, {**WHOLE, "enum": [1]}]}),
        ("tuple[float, float]", {"type": "array", "items": NUMBER, "minItems": 2, "maxItems": 2}),
        ("dict[str, Any]", {"type": "object"}),
        ("dt.datetime", {**TEXT, "format": "date-time"}),
        ("Path = Path('.')", {**TEXT, "default": "."}),
        ("PositiveInt", {**WHOLE, "exclusiveMinimum": 0}),
        ("Annotated[int | None, Field(ge=-1, description='N')]", {**WHOLE, "minimum": -1, "description": "N"}),
        ("list[str] = Field(['a'], max_length=2)", {"type": "array", "items": TEXT, "maxItems": 2, "default": ["a"]}),
        ("float = 1e999", NUMBER),
    ],
)
def test_hints(schema_of, hint, expected):
    assert schema_of(hint) == expected


def test_a_named_number_is_shown_as_a_default_but_named_text_is_not(schema_of):
    assert schema_of("int = MOST", "MOST = 5") == {**WHOLE, "default": 5}
    assert schema_of("str = KEY", "KEY = 'sk-secret'") == TEXT


def test_enums_go_by_name_when_their_values_are_not_written(schema_of):
    enums = """
        class Level(enum.Enum):
            LOW = enum.auto()
        class Word(enum.StrEnum):
            YES = enum.auto()
        Side = enum.Enum("Side", "LEFT RIGHT")
    """
    assert schema_of("Level = Level.LOW", enums) == {**TEXT, "enum": ["LOW"], "default": "LOW"}
    assert schema_of("Word", enums) == {**TEXT, "enum": ["yes"]}
    assert schema_of("Side", enums) == {**TEXT, "enum": ["LEFT", "RIGHT"]}


def test_records_from_a_helper_with_inheritance(schema_of):
    helper = '''
        from dataclasses import dataclass, field
        from typing import ClassVar, NewType

        Id = NewType("Id", int)

        @dataclass
        class Base:
            id: Id
            """Its number."""
            tags: list = field(default_factory=list)
            seen: int = field(init=False)
            count: ClassVar[int] = 0
    '''
    found = schema_of("Item", "import _m as m\n@dataclass\nclass Item(m.Base):\n n: int = 1", {"tools/_m.py": helper})
    id, tags = {**WHOLE, "description": "Its number."}, {"type": "array", "items": {}}
    assert found == record({"id": id, "tags": tags, "n": {**WHOLE, "default": 1}}, ["id"])


def test_typed_dicts_and_models(schema_of):
    types = """
        class Box(TypedDict, total=False):
            w: Required[int]
            h: int
        class Mail(BaseModel):
            sender: str = Field(..., alias="from", min_length=1)
            _cache: dict
    """
    assert schema_of("Box", types) == record({"w": WHOLE, "h": WHOLE}, ["w"])
    assert schema_of("Mail", types) == record({"from": {**TEXT, "minLength": 1}}, ["from"])


def test_a_long_list_of_choices_is_kept_whole(schema_of):
    codes = [f"c{n}" for n in range(3000)]
    assert schema_of("Code", f"Code = Literal{codes}") == {**TEXT, "enum": codes}


def test_a_pattern_that_cannot_be_enforced_does_not_break_every_call(read):
    script = read(IMPORTS + "def run(x: str = Field(pattern='(')): ...")
    assert script.tools[0].schema == record({"x": TEXT}, ["x"])
    assert [problem.warning for problem in script.problems] == [True]


def test_recursion_is_cut_with_an_open_object(schema_of):
    found = schema_of("Tree", "@dataclass\nclass Tree:\n kids: list['Tree']")
    assert found == record({"kids": {"type": "array", "items": {"type": "object"}}}, ["kids"])


def test_types_that_double_at_each_level_stay_small(read):
    classes = "".join(f"class T{n}(TypedDict):\n a: 'T{n + 1}'\n b: 'T{n + 1}'\n" for n in range(1500))
    script = read(f"{IMPORTS}{classes}T1500 = int\ndef run(x: T0): ...")
    assert len(json.dumps(script.tools[0].schema)) < 100_000
    assert ["too large" in problem.message for problem in script.problems] == [True]


@pytest.mark.parametrize("parameter", ["x: np.ndarray", "x: Plain", "x: list[Missing]", "x: Loop", "x: web.Path", "x"])
def test_an_unknown_type_is_a_warning_with_its_line(read, parameter):
    script = read(f"import numpy as np, web\nLoop = Loop\nclass Plain: ...\ndef run({parameter}): ...")
    [problem] = script.problems
    assert problem.warning and problem.path.name == "job.py" and problem.line == (3 if "Plain" in parameter else 4)


def test_syntax_that_may_be_a_later_pythons_says_so(read):
    [problem] = read("def run[T?](x: T): ...").problems
    assert "later Python" in problem.fix


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        ("def run(): ...\nreturn 1", 2, "not valid Python"),
        ("def main(): ...", 1, "no function named run"),
        ('def run():\n    """Go.\n\n    @meta confirm\n    """', 4, "in a docstring"),
        ("# /// script\n# dependencies = [\n# ///\ndef run(): ...", 1, "not valid TOML"),
        ("# /// script\n# dependencies = []\ndef run(): ...", 1, "never closed"),
        ("# /// script\n# dependencies = 'x'\n# ///\ndef run(): ...", 1, "list of strings"),
    ],
)
def test_mistakes(read, source, line, words):
    [problem] = read(source).problems
    assert words in problem.message and problem.line == line and not problem.warning


def test_tags_are_comments_anywhere_but_never_strings(read):
    [tool] = read('''
        import os
        # @describe Do it.
        # @option --ignored
        HELP = """
        # @meta read-only
        """
        def run():  ##\u00a0@meta confirm
            return "# @meta terminal"
    ''').tools
    assert (tool.meta.confirm, tool.meta.read_only, tool.meta.terminal) == (True, False, False)
    assert tool.description == "Do it."


def test_an_agent_has_its_documented_public_functions(read):
    source = '''
        # @meta timeout 5
        import functools
        # @meta read-only
        @functools.cache
        def look():
            """Look."""
        # @meta confirm

        def change():
            """Change."""
        def undocumented(): ...
        def _instructions(): ...
        # @meta confirm
        def _private(): ...
    '''
    script = read(source, agent=True)
    assert [(each.name, each.meta.read_only, each.meta.confirm, each.meta.timeout) for each in script.tools] == [
        ("look", True, False, 5),
        ("change", False, True, 5),
        ("_instructions", False, False, 5),
    ]
    assert [(problem.line, problem.warning) for problem in script.problems] == [(13, False), (11, True)]


def test_a_prompt_that_needs_a_terminal_counts_as_confirm(read):
    source = """
        import subprocess, sys
        from _ask import sure as agreed
        def asks():
            "Ask."
            return agreed()
        def guarded():
            "Guard."
            subprocess.run(["utils/guard_operation.sh"])
        # @meta terminal
        def talks():
            "Talk."
            return agreed()
        def colours():
            "Needs no guard_path.sh."
            return sys.stdout.isatty()
    """
    helper = "import sys\ndef sure():\n    return not sys.stdout.isatty() or input('Go on?') != 'n'"
    tools = read(source, {"tools/_ask.py": helper}, agent=True).tools
    assert [tool.name for tool in tools if tool.meta.confirm] == ["asks", "guarded"]


def test_preloads_follow_helpers_and_the_function(read, crib):
    source = """
        import re, _a
        from urllib import request
        WORD = re.compile("x")
        def run():
            import csv
        def other():
            import sqlite3
    """
    script = read(source, {"tools/_a.py": "import _b, decimal", "tools/_b.py": "import _a, shlex"})
    assert script.tools[0].details["preload"] == ["re", "shlex", "decimal", "urllib", "urllib.request", "csv"]
    assert script.helpers == [crib.root / "tools/_a.py", crib.root / "tools/_b.py"]


@pytest.mark.parametrize(
    "statement",
    [
        "os.environ['A'] = '1'",
        "old = os.environ.setdefault('A', '1')",
        "if os: sys.path.insert(0, 'lib')",
        "found = load_dotenv()",
        "os.getcwd = None",
        "def setup(): os.chdir('/')\ndone = setup()",
        "import _setup",
    ],
)
def test_preloads_stop_where_an_import_could_be_changed(read, statement):
    script = read(f"import os\n{statement}\nimport csv\ndef run(): import re", {"tools/_setup.py": "putenv('A', '1')"})
    assert script.tools[0].details["preload"] == ["os"]


NAMES = st.sampled_from(["A", "B", "C", "A.x", "int", "None", "1", "'A'", "'('", "...", "()", "Path", "{'x': A}"])
HEADS = st.sampled_from(["list", "dict", "tuple", "Literal", "Annotated", "Optional", "Unpack", "Field", "TypedDict"])
HINTS = st.recursive(
    NAMES,
    lambda inner: (
        st.builds(str.format, st.sampled_from(["{}[{}]", "{}[{}, {}]", "{}({}, {})"]), HEADS, inner, inner)
        | st.builds("({} | {})".format, inner, inner)
    ),
)


@given(st.lists(HINTS, min_size=6, max_size=6), st.sampled_from(["TypedDict", "BaseModel", "enum.Enum", "A", "B"]))
def test_no_hint_gives_a_traceback(read, hints, base):
    source = "class A({}):\n x: {} = {}\nB = {}\ndef run(x: {} = {}, **rest: {}): ...".format(base, *hints)
    [tool] = read(IMPORTS + source).tools
    assert "$ref" not in json.dumps(tool.schema, allow_nan=False)


@given(st.lists(st.sampled_from(["Args:", ":param n:", "n (", ")", "n:", "\n", "  ", "Returns", "---", "x"])))
def test_no_docstring_gives_a_traceback(words):
    try:
        assert parse_docstring("Go.\n" + "".join(words), {"n"}).description.startswith("Go.")
    except ValueError as error:
        assert str(error)


@given(st.text("def run():\n\r\t#@meta'\"\\\0é/"))
def test_any_text_gives_a_tool_or_a_problem(read, text):
    script = read(text)
    assert script.tools or script.problems
