"""Source code and Markdown as plain data, from which the page builds elements. No HTML is ever sent."""

from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from pygments.lexers import get_lexer_for_filename
from pygments.token import Token

_LONGEST = 100_000
"""Longer texts stay plain: neither library promises linear time."""
_DEEPEST = 20

_KINDS = {
    Token.Comment: "comment",
    Token.String: "string",
    Token.Number: "number",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.Name.Function: "name",
    Token.Name.Builtin: "name",
    Token.Name.Variable: "name",
}
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def highlighted(source: str, file_name: str) -> list[list[tuple[str, str]]]:
    """Each line, as pieces of text and their kinds."""
    lexer = get_lexer_for_filename(file_name.replace(".cjs", ".js"), stripnl=False)
    lines: list[list[tuple[str, str]]] = [[]]
    for token, text in lexer.get_tokens(source) if len(source) <= _LONGEST else [(Token.Text, source)]:
        kind = next((name for parent, name in _KINDS.items() if token in parent), "")
        first, *others = text.split("\n")
        lines[-1].append((kind, first))
        lines += ([(kind, piece)] for piece in others)
    return lines[:-1] if not any(text for _, text in lines[-1]) else lines


def markdown(text: str) -> list[Any]:
    """Texts, and elements as `[tag, attributes, children]`."""
    tokens = _MARKDOWN.parse(text) if len(text) <= _LONGEST else None
    if tokens is None or any(child.level > _DEEPEST for token in tokens for child in token.children or ()):
        return [["pre", {}, [text]]]
    return _nodes(SyntaxTreeNode(tokens))


def _nodes(parent: SyntaxTreeNode) -> list[Any]:
    made: list[Any] = []
    for node in parent.children:
        children = _nodes(node)
        match node.type:
            case "text":
                made.append(node.content)
            case "softbreak" | "hardbreak":
                made.append(["br", {}, []])
            case "code_inline":
                made.append(["code", {}, [node.content]])
            case "fence" | "code_block":
                made.append(["pre", {}, [node.content]])
            case "link" | "image":
                # An image would be fetched with no click, and its address could carry the conversation away.
                address = str(node.attrs.get("href") or node.attrs.get("src"))
                is_web = address.startswith(("https://", "http://"))
                made += [["a", {"href": address}, children or [address]]] if is_web else children
            case "ordered_list":
                made.append(["ol", {"start": node.attrs.get("start", 1)}, children])
            case _:
                made += children if node.type == "inline" or node.hidden else [[node.tag, {}, children]]
    return made
