"""A crib's files, as editors and other systems save them."""

import re

import pytest

from toolcrib.crib import Crib
from toolcrib.crib.build import build
from toolcrib.crib.check import check

FILES = {
    "tools.txt": "# Mine\n*\nzoe = in_py name='Zoë Ł'  # bound\n",
    "agents.txt": "# Mine\nhelper\n",
    ".env": "# Mine\nWORD=¡Hola\nexport MARK='!'\n",
    "mcp.json": '{\n    "mcpServers": {\n        "off": {"command": "none", "disabled": true}\n    }\n}\n',
    "agents/helper/index.yaml": "name: Zoë\ndescription: It helps\nvariables: [{name: who, default: Ada}]\n",
    "agents/helper/tools.sh": """\
# @cmd Greet à la carte.
# @option --name! Who
greet() {
    echo "$WORD $argc_name$MARK"
}
""",
    "tools/in_py.py": '''\
# @meta timeout 30
import os
def run(name: str):
    """Greet à la carte.

    Args:
        name: Who
    """
    return f"{os.environ['WORD']} {name}{os.environ['MARK']}"
''',
    "tools/in_js.js": """\
/**
 * Greet à la carte.
 * @param {string} name - Who
 * @meta timeout 30
 */
exports.run = (name) => `${process.env.WORD} ${name}${process.env.MARK}`;
""",
}
WAYS = {
    "CRLF and a BOM": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: re.sub(r"(?<=[:#*]) ", "\t", text.replace("    ", "\t")),
    "trailing space": lambda text: text.replace("\n", " \t\n"),
    "blank lines": lambda text: f"\n\n{text}  \n\n",
    "no final newline": str.rstrip,
}


def built(crib, save):
    plan = build(crib.write({name: save(text).encode() for name, text in FILES.items()}).root)
    assert not plan.problems
    tools = [(tool.label, tool.description, tool.schema, tool.meta, tool.bound) for tool in plan.every_tool]
    return tools, Crib(crib.root).agent("helper")._replace(tools=())


def problems(crib, files):
    return [problem.seen_from(crib.root) for problem in build(crib.write(files).root).problems]


@pytest.mark.needs("node")
@pytest.mark.parametrize("way", WAYS)
def test_the_build_is_the_same(crib, way):
    assert built(crib, WAYS[way]) == built(crib, str)


@pytest.mark.slow
@pytest.mark.needs("node")
@pytest.mark.parametrize("way", WAYS)
def test_the_calls_are_the_same_in_any_locale(crib, way):
    built(crib, WAYS[way])
    for name in ("in_py", "in_js", "helper:greet"):
        assert crib.call(name, {"name": "Zoë"}, env={"LC_ALL": "C"}).strip() == "¡Hola Zoë!"
    assert crib.call("zoe", env={"LC_ALL": "C"}) == "¡Hola Zoë Ł!"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", FILES)
def test_utf16_is_named(crib, name, encoding):
    files = {"agents/helper/index.yaml": "name: X", name: FILES[name].encode(encoding)}
    assert problems(crib, files)[0].startswith(f"{name}:1: is not UTF-8 text")


@pytest.mark.parametrize(
    ("name", "text", "line", "cause"),
    [
        ("tools.txt", "*\n# café".encode("cp1252"), 2, "not UTF-8"),
        ("agents/x/index.yaml", "name: X\nvariables:\n\t- name: a", 3, "does not allow a tab"),
        ("agents/x/index.yaml", "name: X\ninstructions: |\n\tBe brief.", 3, "does not allow a tab"),
        ("agents/x/index.yaml", "name:\xa0X\nversion: 1", 2, "no-break space"),
        ("agents/x/index.yaml", "```yaml\nname: X\n```", 1, "code fence"),
        ("agents/x/index.yaml", "name: ééééé\nversion: \x1b\n\n\n", 2, "control characters"),
        ("agents/x/index.yaml", "name: " + "[" * 100_000, 1, "nest"),
        ("mcp.json", '{\n"mcpServers": {},}', 2, "a comma before the closing bracket"),
        ("mcp.json", '{"mcpServers": {\n\n"s":\n{}}}', 3, 'needs either "command" or "url"'),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_unclear_is_named_with_its_line_and_cause(crib, name, text, line, cause):
    [said] = problems(crib, {name: text})
    assert said.startswith(f"{name}:{line}: ") and cause in said


@pytest.mark.parametrize(("helper", "line"), [("\ufeffa=1\n", 1), ("a=1\nb=2\r\n", 2)])
def test_a_helper_that_bash_would_misread_is_refused(crib, helper, line):
    script = '# @describe Do it.\nsource "$(dirname "$0")/_values.sh"\n'
    [said] = problems(crib, {"tools/job.sh": script, "tools/_values.sh": helper})
    assert said.startswith(f"tools/_values.sh:{line}: has CR line ends or a BOM")


def test_a_lone_cr_in_a_script_stays(crib):
    build(crib.write({"tools/job.sh": "# @describe Do it.\r\nprintf 'a\rb'\r\n"}).root)
    assert crib.call("job") == "a\rb"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "start", "piece", "end"),
    [
        ("tools.txt", "", "!a{n} \n", ""),
        (".env", "", "A{n}=${{A0}}\n", ""),
        ("mcp.json", '{"mcpServers": {\n', '"s{n}": {{}},\n', '"s": {}}}'),
        ("agents/x/index.yaml", "name: X\nvariables:\n", "- a\n", ""),
        ("tools/a.py", "", "# @env A{n}\n", "def run(): 'Do it.'"),
        ("tools/a.sh", "# @describe Do it.\n", "# @meta require-tools a{n}\n", ""),
        ("tools/a.js", "/** Do it.\n", " * @env A{n}\n", "*/ exports.run = () => 1;"),
        ("tools/a.js", "/** Do it. @param ", "{{[{{@link ", "*/ exports.run = (a) => 1;"),
        ("tools/a.py", "def run(a):\n 'Do it.\\nArgs:\\n a ", "(, optional", "'"),
        ("mcp.json", '{"mcpServers": {"s": {"command": "none", "args": ["', "${{a:-://a:", '"]}}}'),
    ],
)
def test_a_long_file_is_not_gone_through_again_from_each_place(crib, name, start, piece, end):
    # That would outlast the tests' timeout.
    text = start + "".join(piece.format(n=n) for n in range(80_000)) + end
    assert check(crib.write({name: text.encode()}).root).problems
