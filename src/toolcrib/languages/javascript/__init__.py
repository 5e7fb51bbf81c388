"""JavaScript and TypeScript. Every call imports this file, so the reader is imported only by those who read."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from toolcrib.languages import Launch, Script, Site
from toolcrib.languages.javascript import runtimes
from toolcrib.languages.javascript.job import job
from toolcrib.spec import CribError, Json, Problem, Tool


def read(path: Path, text: str, site: Site, *, agent: bool) -> Script:
    from toolcrib.languages.javascript.reader import read_script

    return read_script(path, text, agent=agent)


def absent(tool: Tool, site: Site) -> str | None:
    return None if runtimes.find(tool, site) else runtimes.wanted(tool)


def prepare(tool: Tool, site: Site) -> None:
    """Packages are the user's to install. But a version manager may have changed which Node answers to `node`."""
    if tool.source.suffix == ".ts":
        runtimes.forget(site)


def launch(tool: Tool, arguments: Json, site: Site) -> Launch:
    runtime = runtimes.find(tool, site)
    if not runtime:
        raise CribError(f"{tool.name} needs {runtimes.wanted(tool)}, which is not installed")
    here = Path(__file__).parent
    needs = ["modules"] * tool.details["esm"] + ["types"] * (runtime.strict and tool.source.suffix == ".ts")
    return Launch(
        argv=[*runtime.argv, str(here / "launcher.cjs")],
        job=json.dumps(job(tool, arguments)).encode(),
        reads=[*runtime.homes, here, *runtimes.package_folders(tool.source)],
        standby=[*runtime.argv, str(here / "standby.cjs"), *needs] if runtime.is_node else (),
    )


def check(tools: Sequence[Tool], site: Site) -> Iterable[Problem]:
    from toolcrib.languages.javascript.imports import check_imports

    return check_imports(tools, site)


def scaffold(suffix: str, *, agent: bool) -> str:
    name = "greet" if agent else "run"
    if suffix == ".ts":
        return _TYPESCRIPT.replace("NAME", name)
    if suffix == ".mjs":
        return _JAVASCRIPT.replace("HEAD", f"export function {name}")
    return _JAVASCRIPT.replace("HEAD", f"exports.{name} = function ")


_JAVASCRIPT = """\
/**
 * Greet someone by name.
 * @param {Object} args
 * @param {string} args.name - Who to greet
 * @param {string} [args.greeting=Hello] - The word to greet them with
 * @meta example {"name": "Ada"} => Hello, Ada!
 */
HEAD({ name, greeting }) {
  return `${greeting}, ${name}!`;
}
"""

_TYPESCRIPT = """\
/**
 * Greet someone by name.
 * @param name - Who to greet
 * @param greeting - The word to greet them with
 * @meta example {"name": "Ada"} => Hello, Ada!
 */
export function NAME(name: string, greeting: string = "Hello"): string {
  return `${greeting}, ${name}!`;
}
"""
