"""A script's comments, and which function each tag in them is about."""

import ast
import re
from bisect import bisect_left
from collections.abc import Collection

from toolcrib.languages.python.sources import Function, Module, statements
from toolcrib.spec import Problem

Comment = tuple[int, str]

# The text has already compiled, so this need only step over strings; `tokenize` would take most of a build's time.
_TOKEN = re.compile(
    r"""\#(?P<comment>[^\n]*)
      | \"\"\" [^"\\]* (?: (?: \\. | "(?!"") ) [^"\\]* )* \"\"\"
      | ''' [^'\\]* (?: (?: \\. | '(?!'') ) [^'\\]* )* '''
      | " [^"\\\n]* (?: \\. [^"\\\n]* )* "
      | ' [^'\\\n]* (?: \\. [^'\\\n]* )* '""",
    re.VERBOSE | re.DOTALL,
)
_TAG = re.compile(r"[#:\s]*(@(?:meta|env|describe|cmd)\b.*)")
_TAG_IN_DOCSTRING = re.compile(r"^[ \t]*@(?:meta|env) +\S", re.MULTILINE)


def comments(text: str) -> list[Comment]:
    """Each comment's line, and all that follows its `#`."""
    found, line, position = [], 1, 0
    for token in _TOKEN.finditer(text):
        if token["comment"] is not None:
            line += text.count("\n", position, token.start())
            position = token.start()
            found.append((line, token["comment"]))
    return found


def tags_among(found: list[Comment]) -> list[Comment]:
    return [(line, tag[1].rstrip()) for line, text in found if (tag := _TAG.match(text))]


def share_out(
    module: Module, found: list[Comment], tools: Collection[Function]
) -> tuple[list[Comment], dict[Function, list[Comment]], list[Problem]]:
    """An agent's tags: the file's, those above or inside each function, and a problem for each that is neither."""
    shared: list[Comment] = []
    own: dict[Function, list[Comment]] = {function: [] for function in tools}
    problems = []
    nodes = sorted(statements(module.tree.body), key=lambda node: node.lineno)
    ends = [node.end_lineno or node.lineno for node in nodes]
    header_end = _header_end(nodes, found)
    for line, text in tags_among(found):
        index = bisect_left(ends, line)
        if line < header_end:
            shared.append((line, text))
        elif index < len(nodes) and isinstance(node := nodes[index], Function) and node in own:
            own[node].append((line, text))
        elif text.startswith("@env"):
            shared.append((line, text))
        elif text.startswith("@meta"):
            fix = "Put it directly above a public function, or at the top of the file for all of them."
            problems.append(Problem("this tag is on no function of the agent's", module.path, line, fix))
    return shared, own, problems


def _header_end(nodes: list[ast.stmt], found: list[Comment]) -> int:
    """The line where the first function starts, counting the comments that touch it."""
    index, first = next(((i, node) for i, node in enumerate(nodes) if isinstance(node, Function)), (0, None))
    if first is None:
        return found[-1][0] + 1 if found else 0
    floor = (nodes[index - 1].end_lineno or 0) if index else 0
    start, commented = min(node.lineno for node in (first, *first.decorator_list)), dict(found)
    while start - 1 in commented and start - 1 > floor:
        start -= 1
    # Above a private function, tags can only be meant for the file.
    return first.lineno if first.name.startswith("_") and first.name != "_instructions" else start


def tags_in_docstrings(module: Module, functions: Collection[Function]) -> list[Problem]:
    """A `@meta confirm` that is not read must not look as if it were."""
    problems = []
    for node in (module.tree, *functions):
        text = ast.get_docstring(node, clean=False) or ""
        if tag := _TAG_IN_DOCSTRING.search(text):
            line = node.body[0].lineno + text.count("\n", 0, tag.start())
            fix = "Move it to a comment above the function: `# @meta ...`."
            problems.append(Problem("a tag in a docstring has no effect", module.path, line, fix))
    return problems
