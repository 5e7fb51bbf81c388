"""Type hints as schemas.

These are JSON Schemas with a little more: `how` and `class` tell `values.py` what object to make of a value, `keys` is
the type of a dictionary's keys, and each class or alias is a `$ref`, so that it is read once however often it is
used. `inlining.py` turns them into what a model sees.
"""

import ast
import re
from typing import Any, NamedTuple

from toolcrib.languages.python import known
from toolcrib.languages.python.sources import Definition, Module, Sources, last_name
from toolcrib.spec import Json, Problem

UNKNOWN: Any = object()
_WORD = re.compile(r"""'[^']*'|"[^"]*"|\w+""")


class Scope(NamedTuple):
    """Where an expression stands."""

    module: Module
    line: int
    within: str = ""


class Hints:
    """Reads the hints of one function. The definitions that they refer to gather in `pending`."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.pending: list[Definition] = []
        self._seen: set[str] = set()

    def warn(self, message: str, scope: Scope, fix: str) -> None:
        self.sources.problems.append(Problem(message, scope.module.path, scope.line, fix, warning=True))

    def unknown(self, name: str, scope: Scope) -> Json:
        fix = "Use a built-in type, or an Enum, TypedDict, dataclass or pydantic model from this file or a helper."
        self.warn(f"cannot tell what {name[:80]} is in JSON, so any value is passed as it comes", scope, fix)
        return {}

    def resolve(self, node: ast.AST, scope: Scope) -> Definition | str:
        """A definition in the user's files, else the bare name of a type that we may know, else nothing."""
        found = self.sources.resolve(node, scope.module, scope.within) or ""
        if isinstance(found, Definition):
            return found
        module, _, name = found.rpartition(".")
        return name if module.partition(".")[0] in known.MODULES else ""

    def schema(self, node: ast.AST, scope: Scope) -> Json:
        if isinstance(node, ast.Constant) and node.value is None:
            return {"type": "null"}
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            parsed = _expression(node.value)
            return self.schema(parsed, scope) if parsed else self.unknown(node.value, scope)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
            branches = []
            while isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
                branches.append(node.right)
                node = node.left
            return {"anyOf": [self.schema(branch, scope) for branch in (node, *reversed(branches))]}
        head, arguments = node, []
        if isinstance(node, ast.Subscript):
            head, arguments = node.value, node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        elif isinstance(node, ast.Call):
            head, arguments = node.func, node.args
        found = self.resolve(head, scope)
        if isinstance(found, Definition):
            return self.reference(found)
        schema = self._builtin(found, arguments, scope)
        if schema is None:
            return self.unknown(ast.unparse(node), scope)
        return {**schema, **self.constraints(node, scope)} if isinstance(node, ast.Call) else schema

    def reference(self, definition: Definition) -> Json:
        if definition.address not in self._seen:
            self._seen.add(definition.address)
            self.pending.append(definition)
        return {"$ref": definition.address}

    def from_prose(self, text: str, scope: Scope) -> Json:
        """A type as a docstring has it: `list of str`, `int or None`, `{'a', 'b'}`."""
        code = _WORD.sub(lambda word: known.PROSE.get(word[0], word[0]), text[:500].replace("`", ""))
        code = re.sub(r"\b(\w+) of (\w+)", r"\1[\2]", code).replace(" or ", " | ")
        code = re.sub(r"\btuple\[(\w+)\]", r"tuple[\1, ...]", code)
        parsed = _expression(f"Literal[{code[1:-1]}]" if code.startswith("{") else code)
        return self.schema(parsed, scope) if parsed else self.unknown(text, scope)

    def _builtin(self, name: str, arguments: list[ast.expr], scope: Scope) -> Json | None:
        if name in known.SCALARS:
            return known.SCALARS[name]
        if name in known.ARRAYS:
            return {**self._array(name, arguments, scope), **_made(known.ARRAYS[name])}
        if name in known.OBJECTS:
            keys, values = [self.schema(each, scope) for each in arguments] if len(arguments) == 2 else ({}, {})
            return {"type": "object", "keys": keys, "additionalProperties": values, **_made(known.OBJECTS[name])}
        if not arguments:
            return None
        if name in ("Union", "Optional"):
            nulls = [{"type": "null"}] * (name == "Optional")
            return {"anyOf": [self.schema(each, scope) for each in arguments] + nulls}
        if name == "Literal":
            written = [literal(each) for each in arguments]
            if all(type(value) in known.KINDS for value in written):
                return {"anyOf": choices(written)}
            return {"anyOf": [self._literal(each, scope) for each in arguments]}
        if name in known.WRAPPERS or name == "Annotated":
            schema = dict(self.schema(arguments[0], scope))
            for note in arguments[1:]:
                text = self.constant(note, scope)
                schema |= {"description": text} if isinstance(text, str) else self.constraints(note, scope)
            return schema
        if name in ("NewType", "TypeAliasType") and len(arguments) == 2:
            return self.schema(arguments[1], scope)
        return None

    def _array(self, name: str, arguments: list[ast.expr], scope: Scope) -> Json:
        if name.lower() == "tuple" and arguments and getattr(arguments[-1], "value", None) is not ...:
            items = [self.schema(each, scope) for each in arguments]
            return {"type": "array", "prefixItems": items, "minItems": len(items), "maxItems": len(items)}
        return {"type": "array", "items": self.schema(arguments[0], scope) if arguments else {}}

    def _literal(self, node: ast.expr, scope: Scope) -> Json:
        value = self.constant(node, scope)
        found = self.resolve(node, scope)
        if isinstance(found, Definition) and "." in found.name:
            owner, _, member = found.name.rpartition(".")
            how, value = ("call", value) if type(value) in known.KINDS else ("member", member)
            return choices([value], {"how": how, "class": f"{found.module.name}:{owner}"})[0]
        return choices([value])[0] if type(value) in known.KINDS else self.schema(node, scope)

    def constraints(self, node: ast.AST | None, scope: Scope) -> Json:
        """What a call such as `Field(ge=1, description="...")` or `MaxLen(3)` says."""
        if isinstance(node, ast.Name) and isinstance(found := self.resolve(node, scope), Definition):
            node, scope = found.node, scope._replace(module=found.module)
        if not isinstance(node, ast.Call):
            return {}
        given = [(word.arg or "", word.value) for word in node.keywords] + [(last_name(node), a) for a in node.args[:1]]
        values = {known.CONSTRAINTS[k]: self.constant(v, scope) for k, v in given if k in known.CONSTRAINTS}
        if isinstance(pattern := values.get("pattern"), str) and not _is_enforceable(pattern):
            self.warn("JSON Schema cannot read this pattern", scope, "Leave out what only Python's `re` knows.")
            del values["pattern"]
        return {
            key: value
            for key, value in values.items()
            if type(value) in ((str,) if key in ("pattern", "description") else (int, float))
        }

    def constant(self, node: ast.AST, scope: Scope) -> Any:
        """The JSON value of a literal, or of a name that is given one; else UNKNOWN."""
        found = isinstance(node, ast.Name | ast.Attribute) and self.resolve(node, scope)
        return literal(found.node if isinstance(found, Definition) else node)


def literal(node: ast.AST) -> Any:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub) and isinstance(node.operand, ast.Constant):
        number = literal(node.operand)
        return -number if type(number) in (int, float) else UNKNOWN
    if isinstance(node, ast.Constant):
        value = node.value
        if isinstance(value, str):
            return value.encode("utf-8", "replace").decode()
        return value if value is None or (isinstance(value, int | float) and value < 1e308) else UNKNOWN
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        items = [literal(item) for item in node.elts]
        return UNKNOWN if UNKNOWN in items else items
    if isinstance(node, ast.Dict):
        keys, items = [key and literal(key) for key in node.keys], [literal(item) for item in node.values]
        if all(isinstance(key, str) for key in keys) and UNKNOWN not in items:
            return dict(zip(keys, items, strict=True))
    return UNKNOWN


def choices(values: list[Any], made: Json | None = None) -> list[Json]:
    """An enum for each type among some values."""
    kinds: dict[str, list[Any]] = {}
    for value in values:
        kinds.setdefault(known.KINDS[type(value)], []).append(value)
    return [
        {"type": kind} if kind == "null" else {"type": kind, "enum": each, **(made or {})}
        for kind, each in kinds.items()
    ]


def _is_enforceable(pattern: str) -> bool:
    import jsonschema_rs

    try:
        jsonschema_rs.validator_for({"pattern": pattern})
    except ValueError:
        return False
    return True


def _made(name: str) -> Json:
    return {"how": "call", "class": name} if name else {}


def _expression(text: str) -> ast.expr | None:
    try:
        return ast.parse(f"({text.strip()})", mode="eval").body
    except (SyntaxError, ValueError, MemoryError):
        return None
