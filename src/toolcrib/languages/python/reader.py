"""From a script's text to its tools."""

import ast
from pathlib import Path

from toolcrib.languages import Script, Site
from toolcrib.languages.python.comments import Comment, comments, share_out, tags_among, tags_in_docstrings
from toolcrib.languages.python.environments import read_block
from toolcrib.languages.python.imports import Preloads, read_helpers
from toolcrib.languages.python.prompts import asking
from toolcrib.languages.python.signatures import read_signature
from toolcrib.languages.python.sources import Definition, Function, Module, Sources
from toolcrib.languages.tags import read_tags
from toolcrib.spec import CribError, Json, Problem, Tool


def read_script(path: Path, text: str, site: Site, *, agent: bool) -> Script:
    try:
        sources = Sources(path, text, site)
        tools = _tools(sources, agent)
    except CribError as error:
        return Script([], error.problems)
    except RecursionError:
        return Script([], [Problem("its types or helpers are nested too deeply to read", path, 1)])
    return Script(tools, list(dict.fromkeys(sources.problems)), [helper.path for helper in sources.helpers])


def _tools(sources: Sources, agent: bool) -> list[Tool]:
    script, problems = sources.script, sources.problems
    found = comments(script.text) if "@" in script.text or "///" in script.text else []
    if agent:
        functions = _public(script)
        shared, own, strays = share_out(script, found, functions.values())
        problems += strays
    else:
        functions, shared, own = {"run": _run(sources)}, tags_among(found), {}
    file_meta, misread = read_tags(shared, script.path)
    problems += misread + tags_in_docstrings(script, functions.values())
    common = _common_details(sources, found)
    preloads, askers = Preloads(sources), asking(sources, list(functions))

    tools = []
    for name, function in functions.items():
        tags = own.get(function, [])
        if agent and not (ast.get_docstring(function) or tags or name == "_instructions"):
            # llm-functions leaves these out too, and scripts rely on that for their own helpers.
            fix = f"Give it a docstring to offer it, or call it _{name} to keep it private."
            problems.append(
                Problem(f"{name} has no docstring, so it is no tool", script.path, function.lineno, fix, True)
            )
            continue
        meta, misread = read_tags(tags, script.path, file_meta)
        problems += misread
        if name in askers and not meta.terminal:
            meta = meta._replace(confirm=True)
        signature = read_signature(function, sources)
        description = signature.description or (_described(tags) if agent else _described(shared) or _purpose(script))
        details = {**common, **signature.details, "preload": preloads.of(function)}
        called = name if agent else script.path.stem
        tools.append(
            Tool(called, description, signature.schema, meta, "python", script.path, function.lineno, name, details)
        )
    return tools


def _run(sources: Sources) -> Function:
    found = sources.resolve(ast.Name("run"), sources.script)
    if isinstance(found, Definition) and found.module is sources.script and isinstance(found.node, Function):
        return found.node
    fix = "Write `def run(...)` at the top level; or, if this is a helper, start the file's name with _."
    raise CribError(Problem("defines no function named run", sources.script.path, 1, fix))


def _public(script: Module) -> dict[str, Function]:
    return {
        name: node
        for name, node in script.names.items()
        if isinstance(node, Function) and (not name.startswith("_") or name == "_instructions")
    }


def _common_details(sources: Sources, found: list[Comment]) -> Json:
    details: Json = {}
    packages = {helper.name.partition(".")[0] for helper in read_helpers(sources)}
    if siblings := sorted(name for name in packages if not name.startswith("_")):
        details["siblings"] = siblings
    path = sources.script.path
    if (block := read_block(found, path)) and not sources.site.is_stock(path):
        details["environment"] = block
    return details


def _described(tags: list[Comment]) -> str:
    words = (text.split(None, 1) for _, text in tags)
    return next((rest[0] for tag, *rest in words if rest and tag in ("@describe", "@cmd")), "")


def _purpose(script: Module) -> str:
    return (ast.get_docstring(script.tree) or "").encode("utf-8", "replace").decode().strip()
