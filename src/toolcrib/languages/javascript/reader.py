"""A script's tools: which functions they are, and what the comments around them say."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path

from tree_sitter import Node

from toolcrib.languages import Script
from toolcrib.languages.javascript import imports, jsdoc, shapes, syntax
from toolcrib.languages.javascript.module import Binding, Module, required, trail
from toolcrib.languages.javascript.signature import signature
from toolcrib.languages.javascript.syntax import field, parts, text
from toolcrib.languages.javascript.types import Scope, Types
from toolcrib.languages.tags import read_tags
from toolcrib.spec import CribError, Json, Meta, Problem, Tool

_TAGS = re.compile(rb"@(?:meta|env)\b")
_TAG_LINE = re.compile(r"\s*@(meta|env)(\s|$)")
_GUARDS = re.compile(rb"guard_(?:operation|path)\.sh")
_CALLABLE = {*syntax.FUNCTIONS, "call_expression", "identifier", "member_expression", "shorthand_property_identifier"}

_Steps = list[Binding]
"""From an export to the function that it stands for."""


def read_script(path: Path, source: str, *, agent: bool) -> Script:
    loaded: dict[Path, Module] = {}
    problems: list[Problem] = []
    try:
        tools = _tools(Module(path, source, loaded), problems, agent=agent)
    except CribError as error:
        tools, problems = [], problems + error.problems
    except RecursionError:
        tools, problems = [], [Problem("its types or exports are nested too deeply to read", path)]
    return Script(tools, list(dict.fromkeys(problems)), [other for other in loaded if other != path])


def _tools(module: Module, problems: list[Problem], *, agent: bool) -> list[Tool]:
    exported = {name: trail(binding) for name, binding in module.exported.items()}
    exported = {name: steps for name, steps in exported.items() if steps[-1].node.type in _CALLABLE}
    if agent:
        chosen = {name: steps for name, steps in exported.items() if _is_public(name)}
    elif steps := exported.get("run") or exported.get("default"):
        chosen = {"run": steps}
    else:
        fix = "Write exports.run = function (args) { ... } or export function run(args) { ... }."
        raise CribError(Problem("exports no function named run", module.path, 1, fix))
    own = {name: _own_comments(steps) for name, steps in chosen.items()}
    claimed = {comment for comments in own.values() for _, comment in comments}
    header = _file_comments(module, claimed)
    meta, found = read_tags(jsdoc.lines(header), module.path)
    problems += found
    problems += _stray_tags(module, claimed | set(header))
    guarded = _guarded(module, chosen)
    shared: Json = {"esm": module.esm, "needs_compiler": module.esm and imports.needs_compiler(module)}
    tools = []
    for name, steps in chosen.items():
        comments = [(owner, comment) for owner, comment in own[name] if comment not in header]
        tool = _tool(name, steps, meta._replace(confirm=meta.confirm or name in guarded), comments, module, problems)
        tool = tool._replace(details={**shared, **tool.details})
        if not agent:
            description = tool.description or jsdoc.read(header).description
            tools.append(tool._replace(name=module.path.stem, description=description))
        elif name == "_instructions" or (tool.description and _has_block(steps)):
            tools.append(tool)
        elif steps[-1].node.type in syntax.FUNCTIONS:
            fix = "Describe it in a /** comment */ above it, or start its name with _ to keep it private."
            problems.append(Problem(f"{name} has no description, so it is left out", module.path, tool.line, fix, True))
    return tools


def _is_public(name: str) -> bool:
    return name == "_instructions" or not (name.startswith("_") or name == "default")


def _has_block(steps: _Steps) -> bool:
    return any(jsdoc.is_block(comment) for step in steps for comment in step.comments)


def _tool(
    name: str, steps: _Steps, meta: Meta, comments: list[tuple[Module, Node]], module: Module, problems: list[Problem]
) -> Tool:
    for owner, comment in comments:
        if _TAGS.search(comment.text or b""):
            meta, found = read_tags(jsdoc.lines([comment]), owner.path, meta)
            problems += found
    docs = [(step.module, jsdoc.read(step.comments)) for step in reversed(steps) if step.comments]
    owner, doc = next(
        (each for each in docs if each[1].params or each[1].typedefs or "type" in each[1].tags),
        (module, jsdoc.read([])),
    )
    scope = Scope(owner, typedefs={typedef.head.name: typedef for typedef in doc.typedefs})
    line = next(syntax.line(step.node) for step in reversed(steps) if step.module is module or step is steps[0])
    marked, positional = signature(_unwrapped(steps[-1]), doc, scope, Types(problems))
    schema = shapes.published(marked)
    details: Json = {"positional": positional} if positional else {}
    if schema != marked:
        details["marked"] = marked
    description = next((doc.description for _, doc in docs if doc.description), "")
    return Tool(name, description, schema, meta, "javascript", module.path, line, name, details)


def _unwrapped(function: Binding) -> Binding:
    """The function inside `wrapper(function)`, which is taken to keep its parameters."""
    given = parts(field(function.node, "arguments"))
    inner = (trail(Binding(function.module, argument))[-1] for argument in given)
    return next((each for each in inner if each.node.type in syntax.FUNCTIONS), function)


def _own_comments(steps: _Steps) -> list[tuple[Module, Node]]:
    """The comments above a function and its export. One that is written in a helper has the helper's header too."""
    found = [(step.module, comment) for step in steps for comment in step.comments]
    helpers = dict.fromkeys(step.module for step in steps if step.module is not steps[0].module)
    found += [(helper, comment) for helper in helpers for comment in _apart(_header(helper), helper)]
    return list(dict.fromkeys(found))


def _file_comments(module: Module, claimed: set[Node]) -> dict[Node, None]:
    """Those at the top and those above the list of exports, unless they are a function's."""
    top = _header(module)
    apart = set(_apart(top, module))
    listed = module.exports["default"].comments if "default" in module.exports else ()
    return dict.fromkeys(comment for comment in (*top, *listed) if comment in apart or comment not in claimed)


def _header(module: Module) -> list[Node]:
    """The comments down to the first statement that is more than an import or a directive."""
    found: list[Node] = []
    for node, above, beside in module.statements:
        found += above
        if not _is_preamble(node):
            break
        found += beside
    return found


def _is_preamble(node: Node) -> bool:
    if node.type in ("lexical_declaration", "variable_declaration"):
        value = field(parts(node)[0], "value")
        return bool(value and required(field(value, "object") or value))
    if node.type == "expression_statement":
        return text(node).startswith(("'", '"', "require("))
    return node.type in ("hash_bang_line", "import_statement")


def _apart(header: list[Node], module: Module) -> list[Node]:
    """Those of the header's comments that a blank line or an import parts from the first real statement."""
    first = next((each for each in module.statements if not _is_preamble(each.node)), None)
    if not first:
        return header
    edge, touching = syntax.line(first.node), 0
    for comment in reversed(first.above):
        if syntax.last_line(comment) < edge - 1:
            break
        edge, touching = syntax.line(comment), touching + 1
    return header[: len(header) - touching]


def _stray_tags(module: Module, placed: set[Node]) -> Iterator[Problem]:
    for line, row in jsdoc.lines(comment for comment in module.comments(_TAGS) if comment not in placed):
        if tag := _TAG_LINE.match(row):
            fix = "Move it to the top of the file, or directly above the function that it is for."
            yield Problem(f"this @{tag[1]} tag belongs to no tool", module.path, line, fix)


def _guarded(module: Module, chosen: dict[str, _Steps]) -> set[str]:
    """The functions that ask through llm-functions' guard scripts. A guard in shared code counts for them all."""
    ends = ((steps[-1], name) for name, steps in chosen.items())
    spans = sorted((end.node.start_byte, end.node.end_byte, name) for end, name in ends if end.module is module)
    starts = set()
    for node in syntax.mentions(module.root, module.source, _GUARDS):
        if node.type != "comment":
            place = bisect_right(spans, node.start_byte, key=lambda span: span[0])
            if not place or spans[place - 1][1] < node.end_byte:
                return set(chosen)
            starts.add(spans[place - 1][0])
    return {name for start, _, name in spans if start in starts}
