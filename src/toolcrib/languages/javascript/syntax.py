"""Syntax trees, and the few questions that every part of the reader asks of them."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from tree_sitter import Language, Node, Parser

FUNCTIONS = {
    *("function_declaration", "function_expression", "arrow_function", "method_definition"),
    *("generator_function_declaration", "generator_function"),
}
_WRAPPERS = {"parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression"}
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}


class Commented(NamedTuple):
    node: Node
    above: tuple[Node, ...] = ()
    beside: tuple[Node, ...] = ()
    """The comments that end its last line."""


@cache
def _grammar(typescript: bool) -> Language:
    if typescript:
        import tree_sitter_typescript

        return Language(tree_sitter_typescript.language_typescript())
    import tree_sitter_javascript

    return Language(tree_sitter_javascript.language())


def parse(source: bytes, *, typescript: bool) -> Node:
    return Parser(_grammar(typescript)).parse(source).root_node


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def line(node: Node) -> int:
    return node.start_point[0] + 1


def last_line(node: Node) -> int:
    return node.end_point[0] + 1


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def commented(parent: Node) -> list[Commented]:
    """A node's children, each with its comments."""
    found: list[Commented] = []
    above: list[Node] = []
    children = parent.named_children
    for child, after in zip(children, [*children[1:], None], strict=False):
        if child.type != "comment":
            found.append(Commented(child, tuple(above)))
            above = []
        elif found and line(child) == last_line(found[-1].node) and not (after and line(after) == last_line(child)):
            found[-1] = found[-1]._replace(beside=(*found[-1].beside, child))
        else:
            above.append(child)
    return found


def unwrapped(node: Node) -> Node:
    """An expression without its parentheses, `as`, `satisfies` and `Object.freeze`."""
    while True:
        if node.type in _WRAPPERS:
            node = parts(node)[0]
        elif text(field(node, "function")) == "Object.freeze" and (given := parts(field(node, "arguments"))):
            node = given[0]
        else:
            return node


def key(node: Node | None) -> str:
    """A name that may be written in quotes."""
    return string(node) if node and node.type == "string" else text(node)


def string(node: Node) -> str:
    def unescape(found: re.Match[str]) -> str:
        code = found[1] or found[2] or found[3]
        return chr(int(code, 16)) if code else _ESCAPED.get(found[4], found[4])

    # Escapes spell UTF-16, in which one character may take two.
    return _ESCAPE.sub(unescape, text(node)[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def scalar(node: Node) -> Any:
    """The value of a string, number, boolean or null. Raises ValueError for anything else."""
    if node.type == "string" or (node.type == "template_string" and "${" not in text(node)):
        return string(node)
    if node.type in ("true", "false", "null"):
        return {"true": True, "false": False, "null": None}[node.type]
    if node.type not in ("number", "unary_expression"):
        raise ValueError
    written = text(node).removesuffix("n")
    try:
        return int(written, 0)
    except ValueError:
        number = float(written)
    if not abs(number) < float("inf"):
        raise ValueError
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def first_error(root: Node) -> Node:
    node = root
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return node


def mentions(root: Node, source: bytes, pattern: re.Pattern[bytes]) -> Iterator[Node]:
    """The smallest node around each match. Searching the text is many times faster than walking the tree."""
    seen = 0
    for found in pattern.finditer(source):
        if found.start() >= seen and (node := root.descendant_for_byte_range(*found.span())):
            seen = node.end_byte if node.type == "comment" else 0
            yield node
