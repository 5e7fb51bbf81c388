"""The helpers that the stock tools share with this package.

They live in `tools/`, since a tool may run in an interpreter that has no toolcrib.
"""

from functools import cache
from importlib.machinery import SourceFileLoader
from types import ModuleType

from toolcrib.system.files import STOCK


@cache
def helper(name: str) -> ModuleType:
    """It stays out of `sys.modules`, where a program that uses toolcrib may have a module of the same name."""
    module = ModuleType(name)
    SourceFileLoader(name, f"{STOCK}/tools/{name}.py").exec_module(module)
    return module
