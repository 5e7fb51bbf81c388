"""Comments: their lines, and the JSDoc in them."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from toolcrib.languages.javascript import syntax

_MARGIN = re.compile(r"\s*\*+[ \t]?")
_TAG = re.compile(r"\s*@(\w+)(?:\s+|$)")
_CONFIRM = re.compile(r"(?<=\s)(?=@meta\s+confirm\b)")
_ANY_TAG = re.compile(r"(?<=\s)(?=@(?:meta|env|param|prop|property|typedef|returns?|default|m(?:in|ax)[a-zA-Z]+)\s)")
_FOR_LINTERS = re.compile(
    r"\s*(eslint|prettier-|biome-|deno-|@ts-|jshint|istanbul |global |<reference|SPDX-|#\w*region)"
)
_BRACKETS = re.compile(r"""'[^'\n]{0,200}'|"[^"\n]{0,200}"|[][{}]""")
_LINK = re.compile(r"\{@link(?:code|plain)? ([^{}]*)\}")
_DASH = re.compile(r"^[-–—:]\s+")
_CLOSURE = re.compile(r"""('[^']{0,200}'|"[^"]{0,200}")|\.(?=<)|!|\*|\?(?=\s*(?:$|[>,|)]))""")
_PARAMS = ("param", "arg", "argument")
_PROPERTIES = ("property", "prop")


class Field(NamedTuple):
    """A `@param`, `@property` or `@typedef`."""

    name: str
    type: str
    description: str
    line: int
    optional: bool = False
    default: str | None = None


class Typedef(NamedTuple):
    head: Field
    properties: list[Field]


class Doc(NamedTuple):
    description: str
    params: list[Field]
    typedefs: list[Typedef]
    """Properties that follow no `@typedef` are those of one with no name."""
    tags: dict[str, str]


def lines(comments: Iterable[Node]) -> Iterator[tuple[int, str]]:
    """The numbered lines of comments without their marks. A tag in the middle of a line starts another."""
    for comment in comments:
        text = syntax.text(comment)
        block = text.startswith("/*")
        rows = (text[2:-2].rstrip("*") if block else text.lstrip("/")).split("\n")
        # In running text a tag may be a mere mention, but a `confirm` is safer obeyed.
        splitter = _ANY_TAG if block and len(rows) == 1 else _CONFIRM
        for number, row in enumerate(rows, syntax.line(comment)):
            margin = _MARGIN.match(row)
            row = row[margin.end() :] if margin else row.lstrip()
            for piece in splitter.split(row) if "@" in row else [row]:
                yield number, piece.rstrip()


def is_block(comment: Node) -> bool:
    return syntax.text(comment).startswith("/*")


def read(comments: Iterable[Node]) -> Doc:
    """What some comments say together. The description is the nearest block's, or else that of the `//` lines."""
    blocks: list[Node] = []
    plain: list[Node] = []
    for comment in comments:
        (blocks if is_block(comment) else plain).append(comment)
    doc = Doc("", [], [], {})
    for group in [plain] * bool(plain) + [[block] for block in blocks]:
        doc = doc._replace(description=_add(doc, group) or doc.description)
    return doc


def _add(doc: Doc, comments: list[Node]) -> str:
    """Add the tags of one comment to `doc`, and give back its description."""
    prose: list[str] = []
    sections: list[tuple[str, int, list[str]]] = []
    current = prose
    for number, row in lines(comments):
        if tag := _TAG.match(row):
            # Our own tags end with their line, so that they can stand above the description.
            if tag[1] not in ("meta", "env"):
                current = [row[tag.end() :]]
                sections.append((tag[1], number, current))
        elif not _FOR_LINTERS.match(row):
            current.append(row)
    description = _prose("\n".join(prose))
    owner = None
    for name, number, rows in sections:
        text = "\n".join(rows).strip()
        if name in _PARAMS:
            doc.params.append(_field(text, number))
        elif name == "typedef":
            doc.typedefs.append(owner := Typedef(_field(text, number), []))
        elif name in _PROPERTIES:
            if not owner:
                doc.typedefs.append(owner := Typedef(Field("", "", "", number), []))
            owner.properties.append(_field(text, number))
        elif name in ("description", "desc", "summary", "describe"):
            description = f"{description}\n\n{_prose(text)}".strip()
        else:
            doc.tags[name] = text
    return description


def _prose(text: str) -> str:
    return _LINK.sub(r"\1", text).strip()


def _field(text: str, line: int) -> Field:
    """Read `{type} [name=default] - text`, in which the type may also follow the name."""
    kind, text = bracketed(text, "{")
    inside, text = bracketed(text, "[")
    name, equals, default = inside.partition("=")
    if not inside:
        name, text = [*text.split(None, 1), "", ""][:2]
    if not kind and not text.startswith("{@"):
        kind, text = bracketed(text, "{")
    optional = bool(inside) or kind.endswith("=") or name.endswith("?")
    description = _prose("\n".join(row.strip() for row in _DASH.sub("", text).split("\n")))
    name = name.strip().rstrip("?:,")
    return Field(name, kind.removesuffix("="), description, line, optional, default.strip() if equals else None)


def bracketed(text: str, opener: str) -> tuple[str, str]:
    """What is inside the brackets that a text starts with, if it does, and what follows them."""
    depth = 0
    if text.startswith(opener):
        closer = "}" if opener == "{" else "]"
        for found in _BRACKETS.finditer(text):
            depth += (found[0] == opener) - (found[0] == closer)
            if not depth:
                return text[1 : found.start()].strip(), text[found.end() :].lstrip()
    return "", text


Tree = dict[str, tuple[Field, "Tree"]]


def nested(tags: Iterable[Field]) -> Tree:
    """Tags by name, with `a.b` and `a[].b` under `a`, which need not have a tag of its own."""
    top: Tree = {}
    for tag in tags:
        *owners, name = tag.name.split(".")
        level = top
        for owner in owners:
            implied = Field(owner, "Object[]" if owner.endswith("[]") else "", "", tag.line)
            level = level.setdefault(owner.removesuffix("[]"), (implied, {}))[1]
        level[name] = tag, level[name][1] if name in level else {}
    return top


def parse_type(source: str) -> Node | None:
    """The tree of a JSDoc type."""
    respelt = _CLOSURE.sub(lambda found: found[1] or {"*": "any", "?": "|null"}.get(found[0], ""), source)
    return syntax.field(_statement(f"type T = {'any' if source == '?' else respelt}"), "value")


def parse_value(source: str) -> Node | None:
    return syntax.field(_statement(f"export default {source}"), "value")


@lru_cache(maxsize=4096)
def _statement(source: str) -> Node | None:
    root = syntax.parse(source.encode(), typescript=True)
    return None if root.has_error or root.named_child_count != 1 else root.children[0]
