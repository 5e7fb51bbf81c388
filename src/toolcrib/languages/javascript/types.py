"""Types as JSON Schema. A JSDoc type is respelt as TypeScript, so that one conversion serves both."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from tree_sitter import Node

from toolcrib.languages.javascript import builtin, jsdoc, shapes, syntax
from toolcrib.languages.javascript.module import Binding, Module, TypeName, constant, enum_values
from toolcrib.languages.javascript.syntax import field, key, parts, text
from toolcrib.spec import CribError, Json, Problem

MOST_STEPS = 200_000
"""Named types are written out in full at each use, so a few lines could otherwise ask for billions."""

_BARE_WORDS = re.compile(r"[\w.-]+(\|[\w.-]+)+")
_BARE_DEFAULT = re.compile(r"[^()'\"`]+")
_IMPORTED = re.compile(r"""import\(["']([^"']+)["']\)\.(.+)""")
_RESERVED = ("string", "number", "boolean", "Object", "Integer", "integer", "int")
"""Never looked up, so that `type Integer = number` can tell TypeScript of a type that it lacks."""
_TRANSPARENT = ("parenthesized_type", "readonly_type", "type_annotation", "opting_type_annotation", "default_type")
_LIMIT = re.compile(r"m(in|ax)(imum|Length|Items)|exclusiveM(in|ax)imum")


class Scope(NamedTuple):
    module: Module
    line: int = 0
    """Of the JSDoc tag that is being read, whose own tree knows no lines."""
    variables: Mapping[str, Json] = {}
    typedefs: Mapping[str, jsdoc.Typedef] = {}
    """Those of the function's own comment: in an agent, each function may have its own `Args`."""
    within: tuple[int, ...] = ()
    """The declarations that are being written out."""


class Types:
    """Converts the types of one function."""

    def __init__(self, problems: list[Problem]) -> None:
        self.problems = problems
        self.steps = 0

    def warn(self, message: str, scope: Scope, line: int, fix: str) -> None:
        self.problems.append(Problem(message, scope.module.path, scope.line or line, fix, warning=True))

    def unknown(self, written: str, scope: Scope, line: int) -> Json:
        fix = "Use a plain type, or one declared in this file or in a helper that it imports."
        self.warn(f"cannot resolve the type {' '.join(written[:80].split())}, so any value is let in", scope, line, fix)
        return {}

    def _counted(self, schema: Json, scope: Scope) -> Json:
        pending: list[Any] = [schema]
        while pending:
            part = pending.pop()
            if isinstance(part, dict | list):
                self.steps += 1 + len(part)
                pending.extend(part.values() if isinstance(part, dict) else part)
            if self.steps > MOST_STEPS:
                message = f"writing out the parameters' types passes the limit of {MOST_STEPS:,} steps"
                raise CribError(Problem(message, scope.module.path, scope.line, "Give the function simpler types."))
        return schema

    def written(self, source: str, scope: Scope) -> Json:
        """A type as JSDoc spells it."""
        if source in _RESERVED:
            return self._counted(self.named(source, [], scope, scope.line), scope)
        words = source.split("|") if _BARE_WORDS.fullmatch(source) else []
        if words and not any(w[0].isdigit() or w in ("true", "false") or self._is_type(w, scope) for w in words):
            self.warn(f"{source} names no types, so it is read as a choice of words", scope, 0, "Put each in quotes.")
            return shapes.union(map(shapes.literal, words))
        node = jsdoc.parse_type(source)
        return self.convert(node, scope) if node else self.unknown(source, scope, scope.line)

    def _is_type(self, name: str, scope: Scope) -> bool:
        return name in scope.typedefs or builtin.named(name, []) is not None or bool(scope.module.find_type(name))

    def convert(self, node: Node, scope: Scope) -> Json:
        try:
            return self._counted(self._convert(node, scope), scope)
        except ValueError:
            return self.unknown(text(node), scope, syntax.line(node))

    def _convert(self, node: Node, scope: Scope) -> Json:
        kind, inner = node.type, parts(node)
        if kind in _TRANSPARENT:
            return self.convert(inner[0], scope)
        match kind:
            case "predefined_type" | "type_identifier" | "identifier" | "nested_type_identifier" | "member_expression":
                return self.named(text(node), [], scope, syntax.line(node))
            case "generic_type":
                given = [self.convert(argument, scope) for argument in parts(inner[1])]
                return self.named(text(inner[0]), given, scope, syntax.line(node))
            case "literal_type":
                return (
                    self.named("undefined", [], scope, 0)
                    if text(node) == "undefined"
                    else shapes.literal(syntax.scalar(inner[0]))
                )
            case "template_literal_type":
                return {"type": "string"}
            case "array_type":
                return shapes.array(self.convert(inner[0], scope))
            case "flow_maybe_type":
                return shapes.union([self.convert(inner[0], scope), {"type": "null"}])
            case "union_type":
                return shapes.union([self.convert(member, scope) for member in _operands(node)])
            case "intersection_type":
                return shapes.intersection([self.convert(member, scope) for member in _operands(node)])
            case "tuple_type":
                return self._tuple(inner, scope)
            case "object_type" | "interface_body":
                return self._object(node, scope)
            case "type_query":
                return self._type_of(inner[0], scope)
            case "index_type_query":
                return builtin.keys(self.convert(inner[0], scope))
            case "lookup_type":
                return builtin.lookup(self.convert(inner[0], scope), self.convert(inner[1], scope))
        raise ValueError

    def _type_of(self, name: Node, scope: Scope) -> Json:
        enum = scope.module.find_type(text(name))
        is_value = text(name) in scope.module.values
        return shapes.literal(enum_values(enum) if enum and not is_value else constant(Binding(scope.module, name)))

    def named(self, name: str, given: list[Json], scope: Scope, line: int) -> Json:
        if name in scope.variables:
            return scope.variables[name]
        declared = None if name in _RESERVED else self._declared(name, scope)
        if not declared:
            schema = builtin.named(name, given)
            return self._enum_member(name, scope, line) if schema is None else schema
        mark = id(declared.declarations)
        if mark in scope.within:
            return {"type": "object"} if _is_object(declared) else {}
        inner = Scope(declared.module, within=(*scope.within, mark))
        if isinstance(declared.declarations, jsdoc.Typedef):
            typedefs = scope.typedefs if declared.module is scope.module else {}
            return self.typedef(declared.declarations, inner._replace(typedefs=typedefs))
        if declared.declarations[0].type == "enum_declaration":
            return shapes.union(map(shapes.literal, enum_values(declared).values()))
        found = [self._declaration(node, given, inner) for node in declared.declarations]
        return found[0] if len(found) == 1 else shapes.intersection(found)

    def _declared(self, name: str, scope: Scope) -> TypeName | None:
        if name in scope.typedefs:
            return TypeName(scope.module, scope.typedefs[name])
        if imported := _IMPORTED.fullmatch(name):
            helper = scope.module.helper(imported[1])
            return helper.find_type(imported[2]) if helper else None
        return scope.module.find_type(name)

    def _enum_member(self, name: str, scope: Scope, line: int) -> Json:
        owner, _, member = name.rpartition(".")
        enum = scope.module.find_type(owner) if owner else None
        values = enum_values(enum) if enum else {}
        return shapes.literal(values[member]) if member in values else self.unknown(name, scope, line)

    def _declaration(self, node: Node, given: list[Json], scope: Scope) -> Json:
        scope = self.generic(node, given, scope)
        if value := field(node, "value"):
            return self.convert(value, scope)
        bases = [base for part in parts(node) if part.type == "extends_type_clause" for base in parts(part)]
        found = [self.convert(part, scope) for part in [*bases, parts(node)[-1]]]
        return shapes.intersection(found) if bases else found[0]

    def argument(self, node: Node, scope: Scope) -> Json:
        """The type of a function type's first parameter."""
        inner = parts(node)
        if node.type in _TRANSPARENT:
            return self.argument(inner[0], scope)
        if node.type == "function_type":
            first = [field(parameter, "type") for parameter in parts(field(node, "parameters"))][:1]
            return self.convert(first[0], scope) if first and first[0] else {}
        declared = scope.module.find_type(text(field(node, "name") or node))
        if declared and isinstance(declared.declarations, list) and (value := field(declared.declarations[0], "value")):
            given = [self.convert(argument, scope) for argument in parts(field(node, "type_arguments"))]
            return self.argument(value, self.generic(declared.declarations[0], given, Scope(declared.module)))
        return self.unknown(text(node), scope, syntax.line(node))

    def generic(self, node: Node, given: list[Json], scope: Scope) -> Scope:
        """The scope inside a declaration that may have type parameters."""
        variables: dict[str, Json] = {}
        scope = scope._replace(variables=variables)
        for place, parameter in enumerate(parts(field(node, "type_parameters"))):
            fallback = field(parameter, "value") or field(parameter, "constraint")
            implied = self.convert(parts(fallback)[0], scope) if fallback and place >= len(given) else {}
            variables[text(field(parameter, "name"))] = given[place] if place < len(given) else implied
        return scope

    def _tuple(self, members: list[Node], scope: Scope) -> Json:
        items, least, rest = [], 0, None
        for member in members:
            if rest is not None:
                raise ValueError
            wrapped = member.type in ("optional_type", "rest_type")
            schema = self.convert(parts(member)[0] if wrapped else field(member, "type") or member, scope)
            if text(member).startswith("..."):
                rest = schema.get("items", {})
            else:
                items.append(schema)
                least += not member.type.startswith("optional")
        return shapes.row(items, least, rest)

    def _object(self, node: Node, scope: Scope) -> Json:
        found: dict[str, tuple[Json, bool]] = {}
        others = None
        for member, above, beside in syntax.commented(node):
            annotation = field(member, "type")
            if member.type == "property_signature":
                schema = self.convert(annotation, scope) if annotation else {}
                needed = all(child.type != "?" for child in member.children)
                schema = self.documented(schema, jsdoc.read(above or beside), scope, syntax.line(member))
                found[key(field(member, "name"))] = schema, needed and "default" not in schema
            elif member.type == "index_signature" and annotation:
                clause = parts(member)[0]
                if clause.type == "mapped_type_clause":
                    return self._mapped(clause, annotation, scope)
                others = self.convert(annotation, scope)
        return shapes.record(found, others)

    def _mapped(self, clause: Node, annotation: Node, scope: Scope) -> Json:
        name, source, *renaming = parts(clause)
        keys = self.convert(source, scope)
        if renaming or "enum" not in keys:
            raise ValueError
        found = {}
        for each in keys["enum"]:
            inner = scope._replace(variables={**scope.variables, text(name): shapes.literal(each)})
            found[str(each)] = self.convert(annotation, inner), annotation.type == "type_annotation"
        return shapes.record(found)

    def documented(self, schema: Json, doc: jsdoc.Doc, scope: Scope, line: int) -> Json:
        """A schema with what the comment on its property adds."""
        schema = {**schema, "description": doc.description} if doc.description else dict(schema)
        for name, value in doc.tags.items():
            if name in ("default", "defaultValue"):
                schema = self.defaulted(schema, value.strip("`"), scope, line)
            elif name in ("pattern", "format"):
                schema[name] = value
            elif _LIMIT.fullmatch(name) and re.fullmatch(r"-?(0|[1-9]\d{0,30})(\.\d+)?", value):
                schema[name] = json.loads(value)
        return schema

    def defaulted(self, schema: Json, written: str, scope: Scope, line: int) -> Json:
        """A schema with a default that a comment gives. Text may be written without its quotes."""
        readings: list[Any] = []
        try:
            node = jsdoc.parse_value(written)
            readings = [constant(Binding(scope.module, node))] if node else []
        except ValueError:
            pass
        if readings == [None] or written == "undefined":
            return schema
        if _BARE_DEFAULT.fullmatch(written) and not written.startswith(("process.", "new ", "__dirname")):
            readings.append(written)
        for value in readings:
            if shapes.admits(schema, value):
                return {**schema, "default": value}
        fix = "Write a literal of the parameter's type, or describe it in words."
        self.warn(f"the default {written[:80]} is no value of its type, so it is not filled in", scope, line, fix)
        return schema

    def typedef(self, typedef: jsdoc.Typedef, scope: Scope) -> Json:
        head = typedef.head
        base = self.written(head.type, scope._replace(line=head.line)) if head.type else {"type": "object"}
        return self._with_children(base, jsdoc.nested(typedef.properties), scope)

    def tags(self, tags: Iterable[jsdoc.Field], scope: Scope) -> dict[str, tuple[Json, bool]]:
        """What `@param` or `@property` tags declare, with the dotted ones inside their owners."""
        return self._fields(jsdoc.nested(tags), scope)

    def _fields(self, tree: jsdoc.Tree, scope: Scope) -> dict[str, tuple[Json, bool]]:
        found = {}
        for name, (tag, children) in tree.items():
            here = scope._replace(line=tag.line)
            schema = self._with_children(self.written(tag.type, here) if tag.type else {}, children, scope)
            if tag.description:
                schema = {**schema, "description": tag.description}
            if tag.default is not None:
                schema = self.defaulted(schema, tag.default, here, tag.line)
            found[name] = schema, not tag.optional
        return found

    def _with_children(self, schema: Json, children: jsdoc.Tree, scope: Scope) -> Json:
        if not children:
            return schema
        bare = shapes.not_null(schema)
        if bare != schema:
            return shapes.union([self._with_children(bare, children, scope), {"type": "null"}])
        if schema.get("type") == "array":
            return {**schema, "items": self._with_children(schema["items"], children, scope)}
        return shapes.overlaid(schema, shapes.record(self._fields(children, scope)))


def _operands(node: Node) -> list[Node]:
    """The members of a union or intersection, whose tree is as deep as it is long."""
    found, pending = [], [node]
    while pending:
        part = pending.pop()
        if part.type == node.type:
            pending.extend(reversed(parts(part)))
        else:
            found.append(part)
    return found


def _is_object(declared: TypeName) -> bool:
    if isinstance(declared.declarations, jsdoc.Typedef):
        return bool(declared.declarations.properties)
    value = field(declared.declarations[0], "value")
    return not value or value.type == "object_type"
