"""One file's top level: what it declares, imports and exports."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tree_sitter import Node

from toolcrib.languages.javascript import jsdoc, syntax
from toolcrib.languages.javascript.syntax import field, key, parts, text
from toolcrib.spec import CribError, Problem
from toolcrib.system.files import read_text

_TYPES = ("interface_declaration", "type_alias_declaration", "enum_declaration")
_EXPORT = re.compile(r"""(?:module\.)?exports(?:\.([\w$]+)|\[["']([^"']+)["']\])|module\.exports""")
_TYPEDEF_TAG = re.compile(rb"@typedef\s")
_IMPORT_TAG = re.compile(rb"@import\s")
_SUFFIXES = (".ts", ".d.ts", ".js", ".mjs", ".cjs", "/index.ts", "/index.js")
_SCRIPTS = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts")
_SYNTAX_FIX = "Mend it. If it is valid but rare syntax, which the parser may not know, write it another way."
_MOST_HOPS = 32
_MOST_VALUES = 10_000


class Import(NamedTuple):
    specifier: str
    name: str
    """`*` is the whole module."""


class Binding(NamedTuple):
    """A piece of a module, and the comments above the statement that holds it."""

    module: "Module"
    node: Node
    comments: tuple[Node, ...] = ()


class TypeName(NamedTuple):
    """A declared type. An interface may be declared in several parts."""

    module: "Module"
    declarations: list[Node] | jsdoc.Typedef


class Module:
    def __init__(self, path: Path, source: str, loaded: "dict[Path, Module]") -> None:
        """`loaded` is shared by a script and its helpers, so that each is parsed once."""
        self.path, self.source, self.loaded = path, source.replace("\r", "\n").encode(errors="replace"), loaded
        self.root = syntax.parse(self.source, typescript=path.suffix.endswith("ts"))
        if self.root.has_error:
            error = syntax.first_error(self.root)
            what = f"{error.type} is missing" if error.is_missing else f"at {text(error).splitlines()[0][:40]!r}"
            raise CribError(Problem(f"syntax error: {what}", path, syntax.line(error), _SYNTAX_FIX))
        loaded[path] = self
        self.esm = path.suffix == ".mjs"
        self.values: dict[str, Binding] = {}
        self.types: dict[str, list[Node]] = {}
        self.annotations: dict[Node, Node] = {}
        """The type of the variable that each value is put in."""
        self.imports: dict[str, Import] = {}
        self.exports: dict[str, Binding] = {}
        self.stars: list[str] = []
        self.statements = syntax.commented(self.root)
        for statement in self.statements:
            self._add(statement.node, statement.above + statement.beside)
        self._add_comment_imports()

    def _add(self, node: Node, comments: tuple[Node, ...]) -> list[str]:
        """Index a statement, and give back the names of the values that it declares."""
        if node.type == "import_statement":
            self.esm = self.esm or node.children[1].type not in ("type", "import_require_clause")
            self._add_import(node)
        elif node.type == "export_statement":
            self._add_export(node, comments)
        elif node.type == "expression_statement":
            self._add_assignment(parts(node)[0], comments)
        elif node.type == "ambient_declaration":
            self._add(parts(node)[0], comments)
        elif node.type in _TYPES:
            self.types.setdefault(text(field(node, "name")), []).append(node)
        elif node.type in syntax.FUNCTIONS or node.type == "function_signature":
            name = text(field(node, "name"))
            # The comments of overloads stand above the first of them.
            earlier = self.values[name].comments[:_MOST_HOPS] if name in self.values else ()
            self.values[name] = Binding(self, node, earlier + comments)
            return [name]
        elif node.type in ("lexical_declaration", "variable_declaration"):
            return [self._add_variable(declarator, comments) for declarator in parts(node)]
        return []

    def _add_variable(self, declarator: Node, comments: tuple[Node, ...]) -> str:
        target, value = field(declarator, "name"), field(declarator, "value")
        if target and value:
            self.values[text(target)] = Binding(self, self._add_assignment(value, comments), comments)
            if annotation := field(declarator, "type"):
                self.annotations[value] = annotation
            if target.type == "object_pattern" and (specifier := required(value)):
                for part in parts(target):
                    name = key(field(part, "key") or part)
                    self.imports[text(field(part, "value") or part)] = Import(specifier, name)
        return text(target)

    def _add_assignment(self, node: Node, comments: tuple[Node, ...]) -> Node:
        """Index `exports.name = value` and its kin, and give back the value."""
        targets = []
        while node.type == "assignment_expression":
            target, node = parts(node)
            targets.append(_EXPORT.fullmatch(text(target)))
        for found in filter(None, targets):
            self.exports[found[1] or found[2] or "default"] = Binding(self, node, comments)
            if found[0] == "module.exports" and (specifier := required(node)):
                self.stars.append(specifier)
        if text(field(node, "function")) == "Object.assign":
            target, *sources = parts(field(node, "arguments")) or [node]
            for source in sources if text(target) in ("exports", "module.exports") else ():
                self.exports.update(members(Binding(self, source)))
        return node

    def _add_import(self, node: Node) -> None:
        specifier = key(field(node, "source"))
        for part in parts(parts(node)[0]):
            if part.type == "identifier":
                self.imports[text(part)] = Import(specifier, "default")
            elif part.type == "namespace_import":
                self.imports[text(parts(part)[0])] = Import(specifier, "*")
            elif part.type == "named_imports":
                for item in parts(part):
                    self.imports[text(parts(item)[-1])] = Import(specifier, key(field(item, "name")))

    def _add_export(self, node: Node, comments: tuple[Node, ...]) -> None:
        words = {child.type for child in node.children}
        declaration, source = field(node, "declaration"), field(node, "source")
        self.esm = self.esm or "=" not in words
        if declaration:
            for name in self._add(declaration, comments):
                if name in self.values:
                    self.exports["default" if "default" in words else name] = self.values[name]
        elif words & {"default", "="}:
            self.exports["default"] = Binding(self, parts(node)[0], comments)
        elif "*" in words:
            self.stars.append(key(source))
        elif "export_clause" in words:
            for item, above, _ in syntax.commented(parts(node)[0]):
                local, alias = parts(item)[0], key(parts(item)[-1])
                self.exports[alias] = Binding(self, local, comments + above)
                if source:
                    self.imports.setdefault(key(local), Import(key(source), key(local)))

    def _add_comment_imports(self) -> None:
        for _, row in jsdoc.lines(self.comments(_IMPORT_TAG)):
            if row.lstrip().startswith("@import "):
                statement = syntax.parse(row.lstrip()[1:].encode(), typescript=False)
                if not statement.has_error:
                    self._add_import(statement.children[0])

    def comments(self, holding: re.Pattern[bytes]) -> list[Node]:
        return [node for node in syntax.mentions(self.root, self.source, holding) if node.type == "comment"]

    @cached_property
    def typedefs(self) -> dict[str, jsdoc.Typedef]:
        docs = (jsdoc.read([comment]) for comment in self.comments(_TYPEDEF_TAG))
        return {typedef.head.name: typedef for doc in docs for typedef in doc.typedefs}

    def helper(self, specifier: str) -> "Module | None":
        """The user's own file that an import names."""
        path = locate(self.path, specifier)
        if not path or path.suffix not in _SCRIPTS:
            return None
        return self.loaded.get(path) or Module(path, read_text(path), self.loaded)

    def _family(self) -> "Iterator[Module]":
        """This module, and those whose exports it passes on with `export *`."""
        family = [self]
        for module in family:
            yield module
            family.extend(other for other in map(module.helper, module.stars) if other and other not in family)

    @cached_property
    def exported(self) -> dict[str, Binding]:
        """Each export by name, with those of an object that is the default export."""
        found: dict[str, Binding] = {}
        for module in self._family():
            found = module.exports | found
        return (members(found["default"]) if "default" in found else {}) | found

    def find_type(self, name: str, hops: int = _MOST_HOPS) -> TypeName | None:
        first, _, rest = name.partition(".")
        for module in self._family() if hops else ():
            if declared := module.typedefs.get(name) or module.types.get(name):
                return TypeName(module, declared)
            if (origin := module.imports.get(first)) and (helper := module.helper(origin.specifier)):
                return helper.find_type(rest if origin.name == "*" else origin.name, hops - 1)
            if (export := module.exports.get(name)) and text(export.node) != name:
                return module.find_type(text(field(export.node, "name") or export.node), hops - 1)
        return None


def locate(script: Path, specifier: str) -> Path | None:
    """The file behind a relative import, found as TypeScript finds it."""
    if not specifier.startswith("."):
        return None
    base = os.path.normpath(os.path.join(os.path.dirname(os.path.realpath(script)), specifier))
    places = [base, *(base + suffix for suffix in _SUFFIXES), *(base.removesuffix(".js") + s for s in _SUFFIXES[:2])]
    return next((Path(place) for place in places if os.path.isfile(place)), None)


def required(node: Node) -> str | None:
    """The specifier in `require("specifier")`."""
    given = parts(field(node, "arguments")) if text(field(node, "function")) == "require" else []
    return syntax.string(given[0]) if given and given[0].type == "string" else None


def trail(binding: Binding) -> list[Binding]:
    """The steps from a name to what it stands for, through variables and imports."""
    steps = [binding]
    while len(steps) < _MOST_HOPS and (step := _next_step(steps[-1])) and step not in steps:
        steps.append(step)
    return steps


def _next_step(binding: Binding) -> Binding | None:
    module, node = binding.module, syntax.unwrapped(binding.node)
    if node != binding.node:
        return Binding(module, node)
    if node.type in ("identifier", "shorthand_property_identifier"):
        origin = module.imports.get(text(node))
        if not origin:
            return module.values.get(text(node))
    elif node.type == "member_expression":
        owner, name = parts(node)[0], text(field(node, "property"))
        value = module.values.get(text(owner))
        whole = module.imports.get(text(owner))
        origin = Import(whole.specifier if whole else required(value.node if value else owner) or "", name)
    else:
        origin = Import(required(node) or "", "default")
    helper = module.helper(origin.specifier)
    return helper.exported.get(origin.name) if helper else None


def members(binding: Binding) -> dict[str, Binding]:
    """The entries of an object literal, and of those that are spread into it."""
    found: dict[str, Binding] = {}
    objects = [trail(binding)[-1]]
    for module, node, _ in objects:
        own = {}
        for entry, above, beside in syntax.commented(node) if node.type == "object" else ():
            if entry.type != "spread_element":
                name = key(field(entry, "key") or field(entry, "name") or entry)
                own[name] = Binding(module, field(entry, "value") or entry, above + beside)
            elif (spread := trail(Binding(module, parts(entry)[0]))[-1]) not in objects:
                objects.append(spread)
        found = own | found
    return found


def constant(binding: Binding) -> Any:
    """The JSON value of a literal or of a name for one. Raises ValueError if it takes running code to know."""
    steps = iter(range(_MOST_VALUES))

    def value(binding: Binding) -> Any:
        module, node, _ = end = trail(binding)[-1]
        if next(steps, None) is None:
            raise ValueError
        if node.type == "array":
            return [value(Binding(module, item)) for item in parts(node)]
        if node.type == "object" and all(entry.type != "spread_element" for entry in parts(node)):
            return {name: value(entry) for name, entry in members(end).items()}
        if node.type == "member_expression" and (enum := module.find_type(text(parts(node)[0]))):
            return enum_values(enum).get(text(field(node, "property")))
        return syntax.scalar(node)

    return value(binding)


def enum_values(enum: TypeName) -> dict[str, Any]:
    if not isinstance(enum.declarations, list) or enum.declarations[0].type != "enum_declaration":
        raise ValueError
    values: dict[str, Any] = {}
    value: Any = -1
    for member in parts(field(enum.declarations[0], "body")):
        if given := field(member, "value"):
            value = syntax.scalar(given)
        elif isinstance(value, int):
            value += 1
        values[key(field(member, "name") or member)] = value
    return values
