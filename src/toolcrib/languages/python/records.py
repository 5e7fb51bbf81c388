"""The types that a script defines: aliases, enums, TypedDicts, dataclasses, NamedTuples and pydantic models."""

import ast
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from toolcrib.languages.python import known
from toolcrib.languages.python.docstrings import Docstring, parse_docstring
from toolcrib.languages.python.hints import UNKNOWN, Hints, Scope, choices, literal
from toolcrib.languages.python.sources import Definition, Function, dotted, last_name, members
from toolcrib.spec import Json, object_schema

_ENUMS = {"Enum", "IntEnum", "StrEnum", "Flag", "IntFlag"}
_DECORATORS = {"dataclass", "define", "frozen", "mutable"}
_MOST_ANCESTORS = 50


class Field(NamedTuple):
    """A parameter, or an attribute of a record."""

    schema: Json
    has_default: bool


def definitions(hints: Hints) -> Json:
    """The schema of everything that has been referred to, and of all that it refers to in turn."""
    found = {}
    while hints.pending:
        definition = hints.pending.pop()
        found[definition.address] = _define(definition, hints)
    return found


def with_default(schema: Json, node: ast.expr | None, hints: Hints, scope: Scope) -> Field:
    """Add what stands after the `=`: a value, or a call of `Field` or `field` that may hold one."""
    has_default = node is not None
    if isinstance(node, ast.Call) and is_field(node):
        schema = {**schema, **hints.constraints(node, scope)}
        options = _keywords(node)
        node = node.args[0] if node.args else options.get("default")
        node = None if getattr(node, "value", None) is ... else node
        has_default = node is not None or "default_factory" in options or "factory" in options
    value = UNKNOWN if node is None else default_value(node, hints, scope)
    return Field(schema if value is UNKNOWN or value is None else {**schema, "default": value}, has_default)


def is_field(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Call) and last_name(node) in ("Field", "field")


def default_value(node: ast.expr, hints: Hints, scope: Scope) -> Any:
    if isinstance(node, ast.Call) and last_name(node) in ("Path", "Decimal") and len(node.args) == 1:
        return literal(node.args[0])
    if isinstance(node, ast.Attribute) and isinstance(owner := hints.resolve(node.value, scope), Definition):
        lineage, bases = _lineage(owner, hints)
        if bases & _ENUMS:
            return _enum_values(lineage[-1], bases, hints)[1].get(node.attr, UNKNOWN)
    value = hints.constant(node, scope)
    # Text behind a name stays out of the schema, which a model reads: it could be a key.
    return UNKNOWN if dotted(node) and not isinstance(value, int | float | None) else value


def read_docstring(node: ast.AST, names: set[str], hints: Hints, scope: Scope) -> Docstring:
    text = (ast.get_docstring(node) or "") if isinstance(node, ast.ClassDef | Function) else ""
    text = text.encode("utf-8", "replace").decode()
    try:
        return parse_docstring(text, names)
    except ValueError as error:
        hints.warn(f"cannot read the docstring's parameters: {error}", scope, "Write each as `:param name: text`.")
        return Docstring(text, {})


def _define(definition: Definition, hints: Hints) -> Json:
    node, scope = definition.node, _scope(definition)
    if isinstance(node, ast.Call) and len(node.args) == 2:
        maker, content = hints.resolve(node.func, scope), node.args[1]
        if maker == "TypedDict" and isinstance(content, ast.Dict):
            return _typed_dict_call(node, content, hints, scope)
        if maker in _ENUMS and (names := hints.constant(content, scope)) is not UNKNOWN:
            names = names.replace(",", " ").split() if isinstance(names, str) else names
            if isinstance(names, list | dict) and all(isinstance(name, str) for name in names):
                return _enum(definition, "member", list(names))
    if not isinstance(node, ast.ClassDef):
        return hints.unknown(definition.name, scope) if isinstance(node, ast.stmt) else hints.schema(node, scope)
    lineage, bases = _lineage(definition, hints)
    if bases & _ENUMS:
        how, values = _enum_values(definition, bases, hints)
        return _enum(definition, how, list(values.values()))
    decorators = {last_name(each) for ancestor in lineage for each in getattr(ancestor.node, "decorator_list", ())}
    if "" not in bases:
        if "TypedDict" in bases:
            return _record(lineage, hints, typed_dict=True)
        if "BaseModel" in bases or "NamedTuple" in bases or decorators & _DECORATORS:
            how = "pydantic" if "BaseModel" in bases else "fields"
            return {**_record(lineage, hints), "how": how, "class": definition.address}
    return hints.unknown(definition.name, scope)


def _scope(definition: Definition) -> Scope:
    return Scope(definition.module, getattr(definition.node, "lineno", 1))


def _lineage(definition: Definition, hints: Hints) -> tuple[list[Definition], set[str]]:
    """A class after its ancestors in the user's files, and the names of its other bases: empty for an unknown one."""
    lineage: dict[Definition, None] = {}
    seen, bases = {definition}, set()

    def visit(each: Definition) -> None:
        for base in reversed(getattr(each.node, "bases", ())):
            found = hints.resolve(base.value if isinstance(base, ast.Subscript) else base, _scope(each))
            if isinstance(found, str):
                bases.add(found or ("ABC" if last_name(base) == "ABC" else ""))
            elif not isinstance(found.node, ast.ClassDef) or len(seen) > _MOST_ANCESTORS:
                bases.add("")
            elif found not in seen:
                seen.add(found)
                visit(found)
        lineage[each] = None

    visit(definition)
    return list(lineage), bases


def _enum_values(definition: Definition, bases: set[str], hints: Hints) -> tuple[str, Json]:
    """Members go by their values, or by their names where `auto()` or an expression hides one."""
    assert isinstance(definition.node, ast.ClassDef)
    values = {
        name: name.lower()
        if "StrEnum" in bases and last_name(node) == "auto"
        else hints.constant(node, _scope(definition))
        for name, node in members(definition.node).items()
        if isinstance(node, ast.expr) and not name.startswith("_")
    }
    if all(type(value) in known.KINDS and value is not None for value in values.values()):
        return "call", values
    return "member", {name: name for name in values}


def _enum(definition: Definition, how: str, values: list[Any]) -> Json:
    return {"anyOf": choices(values, {"how": how, "class": definition.address}) or [{}]}


def _record(lineage: list[Definition], hints: Hints, *, typed_dict: bool = False) -> Json:
    fields: dict[str, tuple[str, Field]] = {}
    description, closed = "", True
    for definition in lineage:
        node = definition.node
        assert isinstance(node, ast.ClassDef)
        attributes = list(_attributes(node))
        docstring = read_docstring(node, {name for name, _, _ in attributes}, hints, _scope(definition))
        description = docstring.description
        closed = closed and not _allows_extra(node)
        for name, statement, text in attributes:
            scope = Scope(definition.module, statement.lineno, definition.name)
            schema = hints.schema(statement.annotation, scope)
            if text := text or (docstring.entries[name].description if name in docstring.entries else ""):
                schema = {"description": text, **schema}
            calls = [each for each in (*_notes(statement.annotation), statement.value) if is_field(each)]
            field = with_default(schema, statement.value or (calls[-1] if calls else None), hints, scope)
            if typed_dict:
                field = Field(schema, _may_be_absent(statement.annotation, node))
            fields[name] = (_alias(calls) or name, field)
    required = [name for name, field in fields.values() if not field.has_default]
    schema = object_schema({name: field.schema for name, field in fields.values()}, required, closed=closed)
    return {**schema, "description": description} if description else schema


def _attributes(node: ast.ClassDef) -> Iterator[tuple[str, ast.AnnAssign, str]]:
    """The attributes that a caller gives, each with the text written under it."""
    for statement, after in pairwise([*node.body, None]):
        if not isinstance(statement, ast.AnnAssign) or not isinstance(statement.target, ast.Name):
            continue
        name, init = statement.target.id, _keywords(statement.value).get("init")
        private = name == "model_config" or (name.startswith("_") and not node.decorator_list and _is_model(node))
        if private or last_name(statement.annotation) in ("ClassVar", "KW_ONLY") or (init and not literal(init)):
            continue
        text = literal(after.value) if isinstance(after, ast.Expr) else ""
        yield name, statement, " ".join(text.split()) if isinstance(text, str) else ""


def _is_model(node: ast.ClassDef) -> bool:
    return all(last_name(base) != "TypedDict" for base in node.bases)


def _typed_dict_call(call: ast.Call, content: ast.Dict, hints: Hints, scope: Scope) -> Json:
    items = {str(literal(key)): value for key, value in zip(content.keys, content.values, strict=True) if key}
    required = [name for name, value in items.items() if not _may_be_absent(value, call)]
    return object_schema({name: hints.schema(value, scope) for name, value in items.items()}, required)


def _may_be_absent(annotation: ast.expr, owner: ast.AST) -> bool:
    marks = ast.unparse(annotation)
    total = _keywords(owner).get("total")
    return "NotRequired[" in marks or (total is not None and not literal(total) and "Required[" not in marks)


def _notes(annotation: ast.expr) -> list[ast.expr]:
    annotated = isinstance(annotation, ast.Subscript) and last_name(annotation) == "Annotated"
    return getattr(annotation.slice, "elts", [])[1:] if annotated else []  # type: ignore[attr-defined]


def _alias(calls: list[ast.expr | None]) -> str:
    given = [_keywords(call).get(key) for key in ("validation_alias", "alias") for call in calls]
    return next((name for node in given if node and isinstance(name := literal(node), str)), "")


def _allows_extra(node: ast.ClassDef) -> bool:
    extras: list[ast.AST | None] = [_keywords(each).get("extra") for each in (node, members(node).get("model_config"))]
    if isinstance(config := members(node).get("Config"), ast.ClassDef):
        extras.append(members(config).get("extra"))
    return any(extra and literal(extra) == "allow" for extra in extras)


def _keywords(node: ast.AST | None) -> dict[str | None, ast.expr]:
    return {word.arg: word.value for word in getattr(node, "keywords", ())}
