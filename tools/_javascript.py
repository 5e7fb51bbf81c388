"""Making JavaScript print its last expression's value, which Node does for no ES module."""

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

# A timer is no value. Left to itself, Node shows two levels of an object and 100 items of an array.
_PRINT = (
    b")).then((value) => value === undefined || value?.unref || (typeof value === 'string' ? console.log(value) : "
    b"console.dir(value, { depth: 20, maxArrayLength: null, maxStringLength: null })));"
)
_REQUIRE = b'globalThis.require = (await import("node:module")).createRequire(`${process.cwd()}/`);'
_SCOPES = ("function", "method_definition")


def prepare(code: str, input_type: str | None) -> tuple[str, str]:
    """The code to run, with every line where it was, and its input type."""
    source = code.encode()
    root = Parser(Language(tree_sitter_javascript.language())).parse(source).root_node
    input_type = input_type or ("module" if _is_module(root) else "commonjs")
    statements = [node for node in root.named_children if node.type not in ("comment", "empty_statement")]
    last = statements[-1] if statements and not root.has_error else None
    if last and last.type in ("expression_statement", "return_statement") and last.named_children:
        value = last.named_children[0]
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
