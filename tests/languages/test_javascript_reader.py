"""Which functions are tools, and what their comments say."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.languages.javascript_support import read, tool
from toolcrib.languages import Site, javascript

DOC = "/**\n * Do the job.\n * @param {string} args.a\n */\n"


@pytest.mark.parametrize(
    "source",
    [
        f"{DOC}exports.run = function (args) {{}};",
        f"{DOC}\n\nmodule.exports.run = async (args) => {{}};",
        f"{DOC}// eslint-disable-next-line\nexports['run'] = args => 1;",
        f"{DOC}const run = exports.run = (args) => 1;",
        f"{DOC}function run(args) {{}}\nmodule.exports = {{ run }};",
        f"{DOC}function work(args) {{}}\nObject.assign(exports, {{ run: work }});",
        f"module.exports = {{\n{DOC}async run(args) {{}} }};",
        f"{DOC}module.exports = function (args) {{}};",
        f"{DOC}export async function run(args) {{}}",
        f"{DOC}export const run = (args) => 1;",
        f"{DOC}const work = (args) => 1;\nexport {{ work as run }};",
        f"{DOC}export default function (args) {{}}",
        f"/** Copyright */\n{DOC}function run(args) {{}}\nexport default {{ run }};",
        "export { run } from './_work.js';",
        "exports.run = require('./_work').run;",
        "module.exports = require('./_work');",
        "const { run } = require('./_work');\nmodule.exports = { run };",
    ],
)
def test_ways_to_export_run(crib, source):
    found = tool(crib, source, _work_js=f"{DOC}exports.run = (args) => 1;")
    assert (found.name, found.description, found.schema["required"]) == ("job", "Do the job.", ["a"])


@pytest.mark.parametrize(
    "source",
    [
        "/** Do the job. */\nexports.run = () => 1;",
        "// Do the job.\nexports.run = () => 1;",
        "/**\n * @meta read-only\n * Do the job.\n * @returns {number} One\n */\nexports.run = () => 1;",
        "/** @description Do the job. */\nexports.run = () => 1;",
        "/**\n * @describe Do the job.\n */\nexports.run = () => 1;",
        "#!/usr/bin/env node\n// Do the job.\nconst fs = require('fs');\nexports.run = () => 1;",
    ],
)
def test_where_the_description_may_be(crib, source):
    assert tool(crib, source).description == "Do the job."


@pytest.mark.parametrize(
    ("source", "line", "said"),
    [
        ("exports.run = () => {\n  return 1 +* 2;\n};", 2, "syntax error"),
        ("exports.run = () => {\n  f(1;\n};", 2, "syntax error"),
        ("function run() {}", 1, "exports no function named run"),
        ("exports.run = 3;", 1, "exports no function named run"),
    ],
)
def test_a_broken_script_is_a_problem_with_its_line(crib, source, line, said):
    script = read(crib, source)
    assert [(problem.line, problem.warning) for problem in script.problems] == [(line, False)]
    assert said in script.problems[0].message and not script.tools


@pytest.mark.parametrize(
    "source",
    [
        "// @meta confirm\nconst x = 1;\nexports.run = () => 1;",
        "#!/usr/bin/env node\n'use strict';\nrequire('fs');\n/* @meta confirm */\n\nlet x;\nexports.run = f;",
        "let x;\n//@meta confirm\n/** Go. */\nexports.run = () => 1;",
        "let x;\n/**\n * Go.\n * @param {string} a\n * @meta confirm\n */\nexports.run = (a) => 1;",
        "// Go.\r// @meta confirm\rexports.run = () => 1;",
        "/** Go. @meta confirm */\nexports.run = () => 1;",
        "/**\n * Go. @meta confirm\n */\nexports.run = () => 1;",
        "let x;\nexports.run = () => 1; // @meta confirm",
        "let x;\n// @meta confirm\nfunction run() {}\nmodule.exports = { run };",
        "export { run } from './_work.js';",
        "exports.run = () => execSync(`${process.env.LLM_ROOT_DIR}/utils/guard_operation.sh`);",
    ],
)
def test_confirm_is_obeyed(crib, source):
    assert tool(crib, source, _work_js="// @meta confirm\n\nlet x;\nexport function run() {}").meta.confirm


@pytest.mark.parametrize(
    "source",
    [
        "exports.run = () => {\n  // @meta confirm\n};",
        "exports.run = () => 1;\n// @meta confirm",
        "exports.run = () => 1;\n/** @meta confirm */\nfunction helper() {}",
        "let x;\n// @meta confrim\nexports.run = () => 1;",
    ],
)
def test_a_tag_that_would_be_ignored_is_an_error(crib, source):
    assert [(problem.line, problem.warning) for problem in read(crib, source).problems] == [(2, False)]


def test_text_that_only_looks_like_a_tag_is_none(crib):
    source = "// Unlike guard_path.sh, it never asks.\nexports.run = () => `\n// @meta confirm\n`;"
    assert not tool(crib, source).meta.confirm


def test_an_agent_offers_its_described_public_functions(crib):
    source = """
        // @env SHOP_KEY! The key

        /**
         * Look something up.
         * @meta read-only
         * @typedef {Object} Args
         * @property {string} query
         * @param {Args} args
         */
        exports.find = async function (args) {};

        // @meta timeout 5
        /**
         * Buy it.
         * @typedef {Object} Args
         * @property {number} id
         * @param {Args} args
         */
        exports.buy = function (args) { execFileSync("guard_operation.sh"); };

        exports.undescribed = function () {};
        /** Private. */
        exports._private = function () {};
        /** No function. */
        exports.VERSION = "1";
        exports._instructions = () => "Sell.";
    """
    script = read(crib, source, "tools.js")
    find, buy, instructions = script.tools
    assert (find.name, find.schema["required"], find.meta.read_only, find.meta.confirm) == (
        "find",
        ["query"],
        True,
        False,
    )
    assert (buy.name, buy.schema["required"], buy.meta.read_only, buy.meta.confirm) == ("buy", ["id"], False, True)
    assert (find.meta.timeout, buy.meta.timeout, buy.line) == (None, 5, 19)
    assert instructions.name == "_instructions"
    assert all(tool.meta.env[0].name == "SHOP_KEY" for tool in script.tools)
    assert [(problem.message, problem.warning) for problem in script.problems] == [
        ("undescribed has no description, so it is left out", True)
    ]


def test_the_tags_of_an_agents_first_function_are_its_own(crib):
    source = "/**\n * Look.\n * @meta read-only\n */\nexports.look = () => 1;\n/** Wipe. */\nexports.wipe = () => 1;"
    assert [tool.meta.read_only for tool in read(crib, source, "tools.js").tools] == [True, False]


def test_a_tag_above_an_agents_export_list_is_for_them_all(crib):
    source = "/** A. */\nfunction a() {}\n/** B. */\nfunction b() {}\n// @meta confirm\nmodule.exports = { a, b };"
    assert [tool.meta.confirm for tool in read(crib, source, "tools.js").tools] == [True, True]


def test_check_names_each_missing_package_and_file(crib):
    source = """
        const fs = require("fs/promises"), os = require("node:os"), here = require("here/deep");
        const gone = require("@shop/gone/deep");
        const helper = require("./_helper");
        const lost = require("./_lost.js");
        try { require("optional"); } catch {}
        // require("mentioned")
        exports.run = () => import("late");
    """
    crib.write({"node_modules/here/deep.js": ""})
    found = tool(crib, source, _helper_js="import 'inner';")
    problems = list(javascript.check([found], Site(crib.root, os.environ)))
    assert [(problem.path.name, problem.line, problem.message) for problem in problems] == [
        ("job.js", 2, "the npm package @shop/gone is not installed"),
        ("job.js", 4, "there is no file ./_lost.js"),
        ("job.js", 7, "the npm package late is not installed"),
        ("_helper.js", 1, "the npm package inner is not installed"),
    ]
    assert problems[0].fix == f"Run: npm install --prefix {crib.root} @shop/gone"


def test_types_need_no_package(crib):
    source = "import type { A } from 'a';\nexport function run() { let b: import('b').B; }"
    assert list(javascript.check([tool(crib, source, "job.ts")], Site(crib.root, os.environ))) == []


PIECES = [
    *(
        "/**",
        "*/",
        "\n",
        "\n * ",
        "//",
        "@param ",
        "@property ",
        "@typedef ",
        "@import ",
        "@meta ",
        "@type ",
        "confirm",
    ),
    *(
        "{",
        "}",
        "[",
        "]",
        "(",
        ")",
        "=",
        ".",
        ",",
        ";",
        "|",
        "?",
        "'",
        "`",
        "\\",
        "é",
        "\0",
        "...",
        " ",
        "a",
        "1",
        "{a}",
    ),
    *("exports.run = ", "module.exports = ", "export ", "import ", "default ", "function run", "(a) => a", "const a"),
    *("require('./job')", "* from './job'", "type A", "enum A", "interface A", "declare ", "Object.assign", "string"),
]


@settings(max_examples=200)
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=20), name=st.sampled_from(["job.js", "job.ts"]))
def test_no_text_gives_a_traceback(crib, pieces, name):
    text = "".join(pieces)
    for source in (text, f"/** {text} */\nexports.run = (a) => 1;"):
        script = read(crib, source, name)
        assert script.tools or script.problems
