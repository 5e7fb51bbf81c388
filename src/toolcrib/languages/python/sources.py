"""A script and its helpers as syntax trees, and what each name in them stands for."""

import ast
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from toolcrib.languages import Site
from toolcrib.spec import CribError, Problem
from toolcrib.system.files import read_text

Function = ast.FunctionDef | ast.AsyncFunctionDef
SCRIPT = "__tool__"
"""A name under which the launcher keeps the script's module."""
_MOST_HOPS = 40
_NEWER = re.compile(r"^(?:type \w+ ?[=[]|(?:async def|def|class) \w+\[|# requires-python)", re.MULTILINE)


class Module:
    """One parsed file."""

    def __init__(self, name: str, path: Path, text: str) -> None:
        self.name, self.path, self.text = name, path, text.replace("\r", "\n")
        self.tree = _parse(self.text, path)

    def origin(self, node: ast.ImportFrom) -> str:
        """The absolute name of what a statement imports from."""
        package = self.name.split(".")[: None if self.path.stem == "__init__" else -1]
        parents = package[: len(package) - node.level + 1] if node.level else []
        return ".".join([*parents, *filter(None, [node.module])])

    @cached_property
    def names(self) -> dict[str, ast.AST | str]:
        """Each global's definition, or the dotted name that it was imported as. The last one counts."""
        names: dict[str, ast.AST | str] = {}
        for node in statements(self.tree.body):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    top = alias.name.partition(".")[0]
                    names[alias.asname or top] = alias.name if alias.asname else top
            elif isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    dotted = f"{self.origin(node)}.{alias.name}"
                    names[dotted if alias.name == "*" else alias.asname or alias.name] = dotted
            else:
                names.update(bindings(node))
        return names

    @cached_property
    def stars(self) -> list[str]:
        return [name[:-2] for name in self.names if name.endswith(".*")]


class Definition(NamedTuple):
    """A class, a function or an assigned value, and the dotted path to it within its module."""

    module: Module
    name: str
    node: ast.AST

    @property
    def address(self) -> str:
        return f"{self.module.name}:{self.name}"


class Sources:
    """A script, and the helpers that have been found for it so far."""

    def __init__(self, path: Path, text: str, site: Site) -> None:
        self.script = Module(SCRIPT, path, text)
        self.site = site
        self.problems: list[Problem] = []
        self._found: dict[str, Module | None] = {}

    @property
    def helpers(self) -> list[Module]:
        return [module for module in self._found.values() if module]

    @cached_property
    def _folders(self) -> list[Path]:
        return self.site.helper_folders(self.script.path)

    def locate(self, name: str) -> Path | None:
        """The file that a module would be among the helpers."""
        stem = name.replace(".", "/")
        for folder in self._folders if name else ():
            for file in (f"{folder}/{stem}/__init__.py", f"{folder}/{stem}.py"):
                if file != str(self.script.path) and os.path.isfile(file):
                    return Path(file)
        return None

    def helper(self, name: str) -> Module | None:
        if name not in self._found:
            self._found[name] = None
            if name.partition(".")[0] not in sys.stdlib_module_names and (path := self.locate(name)):
                try:
                    self._found[name] = _parsed(name, path, read_text(path))
                except CribError as error:
                    self.problems += error.problems
        return self._found[name]

    def resolve(self, node: ast.AST, module: Module, within: str = "") -> Definition | str | None:
        """What `a.b.c` is: something in these files, else an outside dotted name. `within` is a class around it."""
        path = dotted(node)
        if not path:
            return None
        if within and isinstance(inner := self._follow(module, [*within.split("."), *path]), Definition):
            return inner
        return self._follow(module, path)

    def _follow(self, module: Module, path: list[str]) -> Definition | str | None:
        for _ in range(_MOST_HOPS):
            found = module.names.get(path[0]) or (self._starred(module, path[0]) if module.stars else None)
            if found is None:
                return ".".join(path)
            if isinstance(found, str):
                path = [*found.split("."), *path[1:]]
                for cut in range(len(path) - 1, 0, -1):
                    if helper := self.helper(".".join(path[:cut])):
                        module, path = helper, path[cut:]
                        break
                else:
                    return ".".join(path)
            elif renamed := dotted(found):
                path = [*renamed, *path[1:]]
            else:
                for part in path[1:]:
                    if not isinstance(found, ast.ClassDef) or not (found := members(found).get(part)):
                        return None
                return Definition(module, ".".join(path), found)
        return None

    def _starred(self, module: Module, name: str) -> str | None:
        return next((f"{s}.{name}" for s in module.stars if (helper := self.helper(s)) and name in helper.names), None)


_parsed = lru_cache(maxsize=128)(Module)


def _parse(text: str, path: Path) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            # The parser alone lets through a stray `return`, `await` or repeated parameter.
            compile(text, "<script>", "exec", dont_inherit=True)
            return ast.parse(text)
    except SyntaxError as error:
        version = f"{sys.version_info.major}.{sys.version_info.minor}"
        fix = "If it is written for a later Python, install toolcrib with that one." if _NEWER.search(text) else ""
        raise CribError(Problem(f"is not valid Python {version}: {error.msg}", path, error.lineno or 1, fix)) from None
    except ValueError as error:
        raise CribError(Problem(f"is not valid Python: {error}", path, 1)) from None
    except (RecursionError, MemoryError):
        raise CribError(Problem("is nested too deeply for Python to read", path, 1)) from None


def statements(body: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements that define a module's names, with those under `if`, `with` and `try`. Fallbacks come first."""
    pending = list(body)[::-1]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.If):
            pending += reversed(node.orelse if is_main_guard(node) else node.orelse + node.body)
        elif isinstance(node, ast.Try):
            fallbacks = [each for handler in node.handlers for each in handler.body]
            pending += reversed(fallbacks + node.body + node.orelse + node.finalbody)
        elif isinstance(node, ast.With):
            pending += reversed(node.body)
        else:
            yield node


def bindings(node: ast.stmt) -> list[tuple[str, ast.AST]]:
    if isinstance(node, ast.ClassDef | Function):
        return [(node.name, node)]
    if isinstance(node, ast.Assign):
        return [(target.id, node.value) for target in node.targets if isinstance(target, ast.Name)]
    if isinstance(node, ast.AnnAssign | ast.AugAssign) and isinstance(node.target, ast.Name) and node.value:
        return [(node.target.id, node.value if isinstance(node, ast.AnnAssign) else node)]
    if sys.version_info >= (3, 12) and isinstance(node, ast.TypeAlias):
        return [(node.name.id, node.value)]
    return []


@lru_cache(maxsize=128)
def members(node: ast.ClassDef) -> dict[str, ast.AST]:
    return dict(binding for statement in node.body for binding in bindings(statement))


def dotted(node: ast.AST) -> list[str]:
    """The parts of `a.b.c`, or none for any other expression."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return [node.id, *reversed(parts)] if isinstance(node, ast.Name) else []


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c`, `a.b.c(...)` or `a.b.c[...]`."""
    node = node.func if isinstance(node, ast.Call) else node.value if isinstance(node, ast.Subscript) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def is_main_guard(node: ast.AST) -> bool:
    if not isinstance(node, ast.If) or not isinstance(test := node.test, ast.Compare):
        return False
    return isinstance(test.ops[0], ast.Eq) and ["__name__"] in (dotted(test.left), dotted(test.comparators[0]))
