"""Calls, on real runtimes."""

import os
import sys

import pytest

from tests.languages.javascript_support import launch, only, read, result, tool
from tests.support import run
from toolcrib.languages import Site, javascript
from toolcrib.spec import CribError
from toolcrib.system.files import STOCK

pytestmark = pytest.mark.needs("node")


def running(crib, body):
    return tool(crib, f"const fs = require('fs');\nexports.run = async () => {{ {body} }};")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("'é\\n'", "té\n"),
        ("''", "t"),
        ("0", "j0"),
        ("false", "jfalse"),
        ("Buffer.from('abc').subarray(1)", "bbc"),
        ("new Blob(['abc'])", "babc"),
        ("[new Map([['a', new Set([1])]]), new Map([[1, 2]])]", 'j[{"a":[1]},[[1,2]]]'),
        ("({ n: 2n ** 70n, at: new Date(0) })", 'j{"n":1180591620717411303424,"at":"1970-01-01T00:00:00.000Z"}'),
        ("[1 / 0, new RangeError('far')]", 'j["Infinity","RangeError: far"]'),
        ("(async function* () { yield 1; yield 2; })()", "j[1,2]"),
        ("null", None),
    ],
)
def test_what_is_returned(crib, expression, value):
    assert launch(crib, running(crib, f"return {expression};"))[0] == value


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("throw new Error('printer offline')", "printer offline (job.js:2)"),
        ("throw 'just text'", "just text"),
        ("throw { code: 7 }", "{ code: 7 }"),
        ("throw new TypeError('fetch failed', { cause: new Error('refused') })", "TypeError: fetch failed: refused"),
        ("setTimeout(() => { throw new Error('late'); }, 5)", "late (job.js:2)"),
        ("Promise.reject(new Error('unheard')); return 1", "unheard (job.js:2)"),
        ("setInterval(() => {}, 9); throw new Error('stuck')", "stuck (job.js:2)"),
        ("await new Promise(() => {})", "run returned a promise that never settled"),
        ("require('gone')", "Cannot find module 'gone' (job.js:2)"),
        ("const a = {}; a.a = a; return a", "TypeError: Converting circular structure to JSON"),
        ("return [Promise.resolve(1)]", "the result holds a promise that was not awaited"),
    ],
)
def test_a_failure_is_a_short_message(crib, body, message):
    value, done = launch(crib, running(crib, body))
    assert value.startswith(f"e{message}") and (done.returncode, done.stderr) == (1, "")


def test_a_timer_or_socket_left_open_does_not_hold_up_a_result(crib):
    body = "setInterval(() => {}, 9); require('net').createServer().listen('socket'); return 'done';"
    assert result(crib, running(crib, body)) == "done"


@pytest.mark.slow
def test_files_programs_and_output_are_finished_first(crib):
    body = """
        setInterval(() => {}, 9);
        fs.writeFile("file", "x".repeat(5e6), () => {});
        require("child_process").exec("sleep 0.6; echo done > late");
        console.log("x".repeat(1e6));
        return "started";
    """
    value, done = launch(crib, running(crib, body))
    assert (value, len(done.stdout), (crib.work / "file").stat().st_size) == ("tstarted", 1_000_001, 5e6)
    assert (crib.work / "late").read_text() == "done\n"


@pytest.mark.slow
def test_with_nothing_returned_the_callbacks_finish(crib):
    value, done = launch(crib, running(crib, "setTimeout(() => console.log('at last'), 600);"))
    assert (value, done.stdout, done.returncode) == (None, "at last\n", 0)


def test_arguments_arrive_as_their_types_say(crib):
    source = """
        /**
         * @property {Integer} id
         * @property {number} far
         * @property {bigint} small
         * @property {Set<Date>} days
         * @property {Map<string, URL>} links
         * @property {Object[]} rows
         * @property {number} [rows[].size=3]
         * @property {string} [unit=km]
         */
        exports.run = ({ id, far, small, days, links, rows, unit }) =>
          [`${id}`, typeof far, typeof small, [...days][0].getTime(), links.get("x").host, rows, unit];
    """
    found = tool(crib, source)
    given = {"id": 2**53 + 1, "far": 10**20, "small": 1, "days": ["1970-01-02"], "links": {"x": "http://a.test/"}}
    given["rows"] = [{}, {"size": 0}]
    rows = [{"size": 3}, {"size": 0}]
    assert result(crib, found, given) == ["9007199254740993", "number", "bigint", 86_400_000, "a.test", rows, "km"]
    for day in ("2030-02-30", "01/02/2030", "soon"):
        assert launch(crib, found, given | {"days": [day]})[0].startswith(
            "einvalid arguments: days.0 is not a valid Date"
        )


def test_plain_parameters_are_passed_in_order(crib):
    source = """
        /** @param {string} a @param {number} [toString] */
        exports.run = (a, toString, c = 2) => [a, typeof toString, c];
    """
    assert result(crib, tool(crib, source), {"a": "x"}) == ["x", "undefined", 2]


@pytest.mark.slow
@pytest.mark.parametrize("manifest", [None, "{}", '{"type": "module"}', '{"type": "commonjs"}'])
@pytest.mark.parametrize(
    ("source", "helper"),
    [
        ("const { word } = require('./_word'); exports.run = () => word + require('pkg');", "exports.word = 'a';"),
        (
            "import { word } from './_word.js'; import b from 'pkg'; await 1; export const run = () => word + b;",
            "export const word = 'a';",
        ),
    ],
    ids=["commonjs", "esm"],
)
def test_either_kind_of_module_runs_wherever_it_is_put(crib, source, helper, manifest):
    crib.write(
        {"node_modules/pkg/index.js": "module.exports = 'b';", **({"package.json": manifest} if manifest else {})}
    )
    saved = f"\ufeff#!/usr/bin/env -S node --no-such-flag\r\n{source}\r\n".encode()
    assert result(crib, tool(crib, saved, _word_js=helper)) == "ab"


def test_a_script_is_not_run_as_the_main_program(crib):
    source = "exports.run = () => [require.main === module, process.argv.slice(2)];"
    assert result(crib, tool(crib, source)) == [False, []]


TYPESCRIPT = """
    import path from "pkg";
    IMPORT
    export async function run({ parts, id }: Args): Promise<string[]> {
      if (!parts.length) throw new Error("no parts");
      setInterval(() => {}, 9);
      return [path.join(...parts) + mark, `${id}`, process.env.STRAY ?? "unset"];
    }
"""
TYPES = "export interface Args { parts: string[]; id: number }\nexport const mark: string = '!';"


def call_typescript(crib, line):
    """The working folder's settings are a stranger's, and must have no say."""
    (crib.work / ".env").write_text("STRAY=read")
    (crib.work / "stray.js").write_text("throw new Error('redirected');")
    (crib.work / "bunfig.toml").write_text('preload = ["./stray.js"]')
    (crib.work / "tsconfig.json").write_text('{"compilerOptions": {"paths": {"pkg": ["./stray.js"]}}}')
    crib.write({"node_modules/pkg/index.js": "exports.join = require('path').join;"})
    crib.write({"node_modules/pkg/package.json": '{"name": "pkg", "version": "1.0.0", "main": "index.js"}'})
    found = tool(crib, TYPESCRIPT.replace("IMPORT", line), "job.ts", _types_ts=TYPES)
    assert result(crib, found, {"parts": ["a", "b"], "id": 2**60}) == ["a/b!", str(2**60), "unset"]
    assert launch(crib, found, {"parts": [], "id": 1})[0].startswith("eno parts")
    return javascript.launch(found, {}, Site(crib.root, os.environ))


@pytest.mark.slow
@pytest.mark.parametrize(
    "programs", [pytest.param(names, marks=pytest.mark.needs(*names)) for names in (["node", "tsx"], ["bun"], ["deno"])]
)
def test_typescript_runs_on_whatever_is_there(crib, monkeypatch, programs):
    only(crib, monkeypatch, *programs)
    plan = call_typescript(crib, "import { Args, mark } from './_types';")
    assert bool(plan.standby) == ("node" in programs)


@pytest.mark.slow
@pytest.mark.parametrize("manifest", ["{}", '{"type": "commonjs"}'])
def test_typescript_runs_on_a_new_node_alone(crib, monkeypatch, manifest):
    if tuple(map(int, run(["node", "-p", "process.versions.node"]).stdout.split("."))) < (22, 7):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("node is older than 22.7")
    only(crib, monkeypatch, "node")
    crib.write({"package.json": manifest})
    assert call_typescript(crib, "import { type Args, mark } from './_types.ts';").standby


@pytest.mark.slow
@pytest.mark.needs("tsx")
def test_an_enum_runs(crib):
    source = "enum Level { Low = 'low' }\nexport const run = (level: Level = Level.Low) => level;"
    assert result(crib, tool(crib, source, "job.ts")) == "low"


def test_a_javascript_tool_from_script_to_result(crib):
    source = """
        /**
         * Add up.
         * @param {number[]} args.values - The values
         */
        export const run = ({ values }) => ({ sum: values.reduce((a, b) => a + b) });
    """
    crib.build({"tools/add.js": source})
    assert crib.declarations()["add"]["parameters"]["required"] == ["values"]
    assert crib.call("add", {"values": [1, "2"]}) == '{"sum":3}'
    assert crib.error("add", {"values": []}).startswith("TypeError: Reduce of empty array")


def test_check_says_what_node_alone_cannot_import(crib, monkeypatch):
    only(crib, monkeypatch, "node")
    found = tool(crib, "import { a } from './_a';\nexport const run = () => a;", "job.mjs", _a_js="export let a;")
    (problem,) = javascript.check([found], Site(crib.root, os.environ))
    assert (problem.line, problem.fix) == (1, "Name the file, _a.js, or install tsx.")


def test_a_missing_runtime_is_named(crib, monkeypatch):
    plain, typed = (tool(crib, "export function run() {}", name) for name in ("job.js", "job.ts"))
    folder, site = only(crib, monkeypatch), Site(crib.root, os.environ)
    assert javascript.absent(plain, site) == "node"
    with pytest.raises(CribError, match="job needs node"):
        javascript.launch(plain, {}, site)
    (folder / "node").write_text(f"#!/bin/sh\necho asked >> {crib.work}/log\n")
    (folder / "node").chmod(0o755)
    assert javascript.absent(plain, site) is None
    assert (
        javascript.absent(typed, site) == javascript.absent(typed, site) == "node 22.7 or later (or tsx, bun or deno)"
    )
    assert (crib.work / "log").read_text() == "asked\n"


@pytest.mark.slow
@pytest.mark.parametrize("agent", [False, True])
@pytest.mark.parametrize("suffix", [".js", ".mjs", ".cjs", pytest.param(".ts", marks=pytest.mark.needs("tsx"))])
def test_a_new_script_works_as_written(crib, suffix, agent):
    found = tool(crib, javascript.scaffold(suffix, agent=agent), ("tools" if agent else "job") + suffix)
    (example,) = found.meta.examples
    assert result(crib, found, example.arguments) == example.expected
    assert all(schema["description"] for schema in found.schema["properties"].values())


def test_the_demo_passes_its_example(crib):
    (found,) = read(crib, (STOCK / "tools/demo_js.js").read_text()).tools
    assert found.meta.examples[0].expected in result(crib, found, found.meta.examples[0].arguments)


def test_a_call_does_not_import_the_reader():
    code = "import sys, toolcrib.languages.javascript; print({'tree_sitter', 'dataclasses'} & {*sys.modules})"
    assert run([sys.executable, "-c", code]).stdout == "set()\n"
