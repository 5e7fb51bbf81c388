"""Making JavaScript print its last expression's value, which Node does for no ES module."""

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

_PRINT = b")).then((value) => value === undefined || console.log(value));"
_REQUIRE = b'globalThis.require = (await import("node:module")).createRequire(`${process.cwd()}/`);'
_SCOPES = ("function", "method_definition")


def prepare(code: str, input_type: str | None) -> tuple[str, str]:
    """The code to run, with every line where it was, and its input type."""
    source = code.encode()
    root = Parser(Language(tree_sitter_javascript.language())).parse(source).root_node
    input_type = input_type or ("module" if _is_module(root) else "commonjs")
    statements = [node for node in root.named_children if node.type not in ("comment", "empty_statement")]
    if statements and statements[-1].type == "expression_statement" and not root.has_error:
        last, value = statements[-1], statements[-1].named_children[0]
        expression = source[value.start_byte : value.end_byte]
        source = source[: last.start_byte] + b";Promise.resolve((" + expression + _PRINT
    if input_type == "module" and b"require(" in source and not source.startswith(b"#!"):
        source = _REQUIRE + source  # Models mix `require` with a top-level `await`.
    return source.decode(), input_type


def _is_module(root: Node) -> bool:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type in ("import_statement", "export_statement", "await") or (
            node.type == "meta_property" and (node.text or b"").startswith(b"import")
        ):
            return True
        pending += [child for child in node.children if not any(scope in child.type for scope in _SCOPES)]
    return False
