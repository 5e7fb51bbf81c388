"""What a script imports, and whether a call would find it."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from toolcrib.languages import Site
from toolcrib.languages.javascript import runtimes, syntax
from toolcrib.languages.javascript.module import Module, locate
from toolcrib.languages.javascript.syntax import field, key, parts, text
from toolcrib.spec import CribError, Problem, Tool
from toolcrib.system.files import read_text

_LOADS = re.compile(rb"\b(?:require|import)(?=\s{0,9}\()")
_NODE_MODULES = frozenset(
    """assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain
    events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl
    stream string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib bun""".split()  # noqa: SIM905
)


class _Use(NamedTuple):
    specifier: str
    node: Node


def _uses(module: Module) -> Iterator[_Use]:
    """The imports that a call needs: not those of types alone, nor those that a `try` makes optional."""
    for node, _, _ in module.statements:
        source = field(node, "source")
        if source and all(child.type != "type" for child in node.children):
            yield _Use(key(source), node)
    for word in syntax.mentions(module.root, module.source, _LOADS):
        call = word.parent if word.type in ("identifier", "import") else None
        call = call.parent if call and call.type == "import" else call
        given = parts(field(call, "arguments"))
        if call and given and given[0].type == "string" and not _is_optional(call):
            yield _Use(key(given[0]), call)


def _is_optional(node: Node | None) -> bool:
    """Whether it is among the statements of a `try`, or is a type."""
    for _ in range(6):
        node = node.parent if node else None
        if node and node.type in ("try_statement", "type_annotation", "type_alias_declaration"):
            return True
    return False


def _imports(script: Module) -> Iterator[tuple[Module, _Use]]:
    """The imports of a script and of its helpers."""
    family = [script]
    for module in family:
        for use in _uses(module):
            yield module, use
            if (helper := module.helper(use.specifier)) and helper not in family:
                family.append(helper)


def needs_compiler(script: Module) -> bool:
    """Whether Node, which strips types and no more, might fail to run it."""
    imports = list(_imports(script))
    return any(_beyond_node(*each) for each in imports) or any(map(_enum, script.loaded.values()))


def _enum(module: Module) -> Node | None:
    return next((nodes[0] for nodes in module.types.values() if nodes[0].type == "enum_declaration"), None)


def _beyond_node(module: Module, use: _Use) -> tuple[str, str] | None:
    """What is wrong, and the cure, with an import that a TypeScript compiler accepts and Node does not."""
    found = locate(module.path, use.specifier)
    if not found or use.node.type == "call_expression":
        return None
    if found.name != os.path.basename(use.specifier):
        return f"Node does not find {use.specifier} as it is written", f"Name the file, {found.name}, or install tsx."
    helper = module.helper(use.specifier)
    clause = parts(use.node)[0]
    for item in parts(clause if clause.type == "export_clause" else [clause, *parts(clause)][-1]):
        name = key(field(item, "name"))
        declared = helper.types.get(name) if helper and name not in helper.values else None
        erased = declared and declared[0].type in ("interface_declaration", "type_alias_declaration")
        if erased and not text(item).startswith("type "):
            return (
                f"{name} is only a type, which Node cannot import",
                f"Write `type {name}` in the import, or install tsx.",
            )
    return None


def check_imports(tools: Sequence[Tool], site: Site) -> Iterator[Problem]:
    for source, tool in {tool.source: tool for tool in tools}.items():
        try:
            yield from _check(Module(source, read_text(source), {}), runtimes.find(tool, site), site)
        except CribError as error:
            yield from error.problems


def _check(script: Module, runtime: runtimes.Runtime | None, site: Site) -> Iterator[Problem]:
    strict = runtime.argv if runtime and runtime.strict else None
    for module, use in _imports(script):
        if fault := _missing(module.path, use.specifier, site) or (strict and _beyond_node(module, use)):
            yield Problem(fault[0], module.path, syntax.line(use.node), fault[1])
    for module in script.loaded.values():
        if strict and runtimes.TRANSFORM not in strict and (enum := _enum(module)):
            fix = "Write a union of literals, or install tsx."
            yield Problem("this Node cannot run an enum", module.path, syntax.line(enum), fix)


def _missing(script: Path, specifier: str, site: Site) -> tuple[str, str] | None:
    if specifier.startswith((".", "/")):
        found = locate(script, specifier) or any(
            os.path.exists(f"{script.resolve().parent / specifier}{suffix}") for suffix in ("", ".json", ".node")
        )
        return (
            None if found else (f"there is no file {specifier}", "Mend the path, which starts at the script's folder.")
        )
    package = "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])
    if package in _NODE_MODULES or ":" in package or package.startswith("#"):
        return None
    folders = [*runtimes.package_folders(script), *filter(None, site.env.get("NODE_PATH", "").split(os.pathsep))]
    if any(os.path.exists(f"{folder}/{package}") for folder in folders):
        return None
    own = (folder for folder in script.parents if folder.is_relative_to(site.root))
    home = next((folder for folder in own if (folder / "package.json").is_file()), site.root)
    listed = (home / "package.json").is_file() and f'"{package}"' in read_text(home / "package.json")
    command = ["npm", "install", "--prefix", str(home), *([] if listed else [package])]
    return f"the npm package {package} is not installed", f"Run: {shlex.join(command)}"
