"""What a script imports: its helpers, what must be installed, and what can be imported ahead of a call."""

import ast
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from toolcrib.languages.python.sources import Definition, Function, Module, Sources, dotted, is_main_guard, last_name
from toolcrib.spec import Problem

_CATCHERS = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}
_UPSETTING = {
    *("putenv", "unsetenv", "chdir", "load_dotenv", "addsitedir", "setattr", "setlocale", "exec", "reload"),
    *("patch", "patch_all", "monkey_patch", "install"),
}
_SHARED_STATE = {"environ", "environb", "path", "modules", "meta_path", "path_hooks"}
_MUTATORS = {"update", "setdefault", "pop", "clear", "insert", "append", "extend", "remove"}
_NEVER_EARLY = {"__future__", "__main__", "this", "antigravity", "readline", "gevent", "eventlet"}
_BARE_PACKAGES = {"urllib", "concurrent", "http", "xml.etree", "xml.dom", "importlib", "PIL", "lxml", "dateutil"}
"""Packages where `from a import b` is what loads `b`."""


class Import(NamedTuple):
    name: str
    members: tuple[str, ...]
    line: int
    function: str
    """The outermost function or class around it, if any."""
    optional: bool
    """Under an `if`, or with its failure caught."""


@lru_cache(maxsize=128)
def imports(module: Module) -> list[Import]:
    found = []
    pending: list[tuple[ast.AST, str, bool]] = [(node, "", False) for node in reversed(module.tree.body)]
    while pending:
        node, function, optional = pending.pop()
        if isinstance(node, ast.Import | ast.ImportFrom):
            found += [Import(*each, node.lineno, function, optional) for each in _targets(node, module)]
        elif hasattr(node, "body") or isinstance(node, ast.Match):
            function = function or (node.name if isinstance(node, Function | ast.ClassDef) else "")
            optional = optional or _is_conditional(node)
            parts = [node.orelse] if isinstance(node, ast.If) and is_main_guard(node) else _blocks(node)
            pending += [(child, function, optional) for part in reversed(parts) for child in reversed(part)]
    return found


def _blocks(node: ast.AST) -> list[list[ast.stmt]]:
    return [getattr(node, name, []) for name in ("body", "handlers", "cases", "orelse", "finalbody")]


def _targets(node: ast.Import | ast.ImportFrom, module: Module) -> list[tuple[str, tuple[str, ...]]]:
    if isinstance(node, ast.Import):
        return [(alias.name, ()) for alias in node.names]
    return [(module.origin(node), tuple(alias.name for alias in node.names))]


def _is_conditional(node: ast.AST) -> bool:
    if isinstance(node, ast.Try):
        return any(_catches(handler.type) and not _gives_up(handler) for handler in node.handlers)
    if isinstance(node, ast.With):
        return any(last_name(item.context_expr) == "suppress" for item in node.items)
    return isinstance(node, ast.If | ast.Match | ast.ExceptHandler)


def _catches(kinds: ast.expr | None) -> bool:
    return kinds is None or any(last_name(kind) in _CATCHERS for kind in getattr(kinds, "elts", [kinds]))


def _gives_up(handler: ast.ExceptHandler) -> bool:
    last = handler.body[-1]
    return isinstance(last, ast.Raise) or (isinstance(last, ast.Expr) and last_name(last.value) == "exit")


def helpers_of(name: str, members: tuple[str, ...], sources: Sources) -> list[Module]:
    """The helpers that one import runs, outermost package first."""
    parts = name.split(".")
    if parts[0] in sys.stdlib_module_names:
        return []
    names = [".".join(parts[: cut + 1]) for cut in range(len(parts))] + [f"{name}.{member}" for member in members]
    return [helper for each in names if (helper := sources.helper(each))]


def read_helpers(sources: Sources) -> list[Module]:
    """Read every helper that the script could import, and return them after the script itself."""
    modules = [sources.script]
    seen = set(modules)
    for module in modules:
        for each in imports(module):
            new = [helper for helper in helpers_of(each.name, each.members, sources) if helper not in seen]
            seen.update(new)
            modules += new
            if each.name.startswith("_") and each.name in sys.stdlib_module_names and sources.locate(each.name):
                message = f"this imports Python's own {each.name}, and not the helper of that name"
                sources.problems.append(Problem(message, module.path, each.line, "Rename the helper."))
    return modules


class Preloads:
    """Follows a call's statements in order, for as long as importing early could not change what an import does."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._entered: set[Module] = set()
        self._common: list[str] = []
        undisturbed = self._follow(sources.script.tree.body, sources.script, self._common)
        self._with_more = {each.function for each in imports(sources.script) if undisturbed}

    def of(self, function: Function) -> list[str]:
        names = list(self._common)
        if function.name in self._with_more:
            entered = set(self._entered)
            self._follow(function.body, self._sources.script, names)
            self._entered = entered
        return list(dict.fromkeys(names + ["asyncio"] * isinstance(function, ast.AsyncFunctionDef)))

    def _follow(self, body: list[ast.stmt], module: Module, names: list[str]) -> bool:
        """Add to `names`, and say whether it is safe to go on."""
        for node in body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                safe = all(self._import(name, members, names) for name, members in _targets(node, module))
            elif isinstance(node, ast.Try):
                others = [*node.handlers, *node.orelse, *node.finalbody]
                safe = self._follow(node.body, module, names) and not any(self._upsets(n, module) for n in others)
            else:
                safe = isinstance(node, Function) or is_main_guard(node) or not self._upsets(node, module)
            if not safe:
                return False
        return True

    def _import(self, name: str, members: tuple[str, ...], names: list[str]) -> bool:
        helpers = helpers_of(name, members, self._sources)
        for helper in helpers:
            if helper not in self._entered:
                self._entered.add(helper)
                if not self._follow(helper.tree.body, helper, names):
                    return False
        if not helpers and name.partition(".")[0] in _NEVER_EARLY:
            return name == "__future__"
        # Where another tool has a library's name, the library is what gets imported.
        if name and (not helpers or (not name.startswith("_") and "run" in helpers[0].names)):
            names += [name, *(f"{name}.{member}" for member in members if name in _BARE_PACKAGES and member != "*")]
        return True

    def _upsets(self, statement: ast.AST, module: Module) -> bool:
        effects = _effects(statement)
        if effects is None:
            return True
        for node in effects:
            if isinstance(node, ast.Import | ast.ImportFrom):
                if any(helpers_of(name, members, self._sources) for name, members in _targets(node, module)):
                    return True
            elif isinstance(self._sources.resolve(node, module), Definition):
                return True
        return False


@lru_cache(maxsize=4096)
def _effects(statement: ast.AST) -> list[ast.AST] | None:
    """What a statement calls and imports, which may be the user's own code; None if it plainly changes things."""
    effects: list[ast.AST] = []
    for node in _evaluated(statement):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call | ast.Await):
            return None
        if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            return None
        if isinstance(node, ast.AugAssign) and last_name(node.target) in _SHARED_STATE:
            return None
        if isinstance(node, ast.Call):
            *owners, name = dotted(node.func) or [""]
            if name in _UPSETTING or (name in _MUTATORS and _SHARED_STATE.intersection(owners)):
                return None
            effects.append(node.func)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            effects.append(node)
    return effects


def _evaluated(statement: ast.AST) -> Iterator[ast.AST]:
    pending = [statement]
    while pending:
        node = pending.pop()
        if not isinstance(node, Function | ast.Lambda):
            yield node
            pending += ast.iter_child_nodes(node)
