"""Finding the functions that ask before they act, in a way that says yes when nobody is there.

Scripts for llm-functions ask only on a terminal, or through its guards. A call has no terminal, so they get `confirm`.
"""

import ast
import re
from collections import defaultdict

from toolcrib.languages.python.sources import Module, Sources, bindings, dotted, is_main_guard, last_name

_GUARD = re.compile(r"guard_(?:operation|path)\.sh")
_ASKS = {"input", "getpass", "confirm", "ask"}
_MAY_ASK = re.compile(rf"(?:{'|'.join(sorted(_ASKS))}|readline) *\(|/dev/tty")
_TOP = "<module>"
_IS_GUARD, _IS_TTY, _IS_PROMPT = "<guard>", "<isatty>", "<prompt>"


def asking(sources: Sources, functions: list[str]) -> set[str]:
    """Those of the script's functions that can come to such a question, through any function or helper."""
    modules = [sources.script, *(each for each in sources.helpers if not sources.site.is_stock(each.path))]
    text = "\n".join(module.text for module in modules)
    if not _GUARD.search(text) and not ("isatty" in text and _MAY_ASK.search(text)):
        return set()
    users: dict[str, set[str]] = defaultdict(set)
    for module in modules:
        _note_uses(module, users)
    users[_TOP].update(functions)
    guarded, at_terminal, prompting = (_reach(fact, users) for fact in (_IS_GUARD, _IS_TTY, _IS_PROMPT))
    return (guarded | (at_terminal & prompting)).intersection(functions)


def _note_uses(module: Module, users: dict[str, set[str]]) -> None:
    """Names are matched by spelling alone, which errs towards asking."""
    for statement in module.tree.body:
        if is_main_guard(statement):
            continue
        owners = [name for name, _ in bindings(statement)] or [_TOP]
        prose = set()
        for node in ast.walk(statement):
            if isinstance(node, ast.Expr):
                prose.add(node.value)
            elif isinstance(node, ast.alias) and node.asname:
                users[_IS_TTY if node.name == "isatty" else node.name].add(node.asname)
            elif isinstance(node, ast.Name | ast.Attribute):
                users[_IS_TTY if last_name(node) == "isatty" else last_name(node)].update(owners)
            elif isinstance(node, ast.Call):
                if last_name(node) in _ASKS or dotted(node.func)[-2:] == ["stdin", "readline"]:
                    users[_IS_PROMPT].update(owners)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in prose:
                if _GUARD.search(node.value):
                    users[_IS_GUARD].update(owners)
                elif node.value == "/dev/tty":
                    users[_IS_PROMPT].update(owners)


def _reach(start: str, users: dict[str, set[str]]) -> set[str]:
    reached, pending = {start}, [start]
    while pending:
        new = users[pending.pop()] - reached
        reached |= new
        pending += new
    return reached
