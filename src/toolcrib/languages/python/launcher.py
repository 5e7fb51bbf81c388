"""Calls one function of one script, inside the tool's own interpreter: Python 3.9 or later, with no toolcrib.

It imports next to nothing: `json` and `importlib.util` together take as long as starting the interpreter.
"""

from __future__ import annotations

import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if entry not in (_HERE, os.path.realpath(_HERE))]

import _imp  # noqa: E402
import io  # noqa: E402
import marshal  # noqa: E402
from importlib import machinery  # noqa: E402
from importlib._bootstrap_external import MAGIC_NUMBER, cache_from_source  # noqa: E402
from types import CodeType, ModuleType  # noqa: E402

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MAIN = ("__mp_main__", "__main__")
"""The script stands as the main module, under the name that `multiprocessing` uses to run one without its guard."""

_SLIPS = (AttributeError, ImportError, IndexError, KeyError, NameError, TypeError)


class _Source(machinery.SourceFileLoader):
    """Keeps bytecode by the hash of its source. Python goes by time and size, and so misses a quick edit."""

    def get_code(self, fullname: str) -> CodeType:
        source = self.get_data(self.path)
        stamp = MAGIC_NUMBER + _imp.source_hash(0, os.fsencode(self.path) + source)
        cache = cache_from_source(self.path, optimization=f"crib{sys.flags.optimize}")
        try:
            stored = self.get_data(cache)
            if stored.startswith(stamp):
                return marshal.loads(stored[len(stamp) :])  # type: ignore[no-any-return]
        except (OSError, EOFError, ValueError):
            pass
        code = compile(source, self.path, "exec", dont_inherit=True)
        if not sys.dont_write_bytecode:
            self.set_data(cache, stamp + marshal.dumps(code), _mode=os.stat(self.path).st_mode)
        return code


class _Folder(machinery.FileFinder):
    """A folder of scripts. Of those that could be tools, only the ones that the script asks for can be imported."""

    def __init__(self, path: str, siblings: list[str] | None) -> None:
        super().__init__(path, (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES), (_Source, [".py"]))
        self.siblings = siblings

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> machinery.ModuleSpec | None:
        offered = self.siblings is None or fullname.startswith("_") or fullname in self.siblings
        return super().find_spec(fullname, target) if offered else None


def run(job_file: str) -> int:
    """Make the call, leave what it gave in `$LLM_OUTPUT.value`, and return the exit status."""
    with open(job_file, "rb") as given:
        job = marshal.loads(given.read())
    destination = os.environ["LLM_OUTPUT"] + ".value"
    caller, main = os.getpid(), sys.modules["__main__"]
    status, value = 0, b""
    try:
        _settle_in(job)
        value = _encode(_call(job))
    except KeyboardInterrupt:
        status = 130
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            status = stop.code or 0
        else:
            status, value = 1, _utf8(f"e{stop.code}")
    except BaseException as error:
        status, value = 1, _utf8("e" + _explain(error, job))
    sys.modules.update(dict.fromkeys(_MAIN, main))
    # A tool that forks comes through here twice.
    if value and os.getpid() == caller:
        with open(destination, "wb") as file:
            file.write(value)
    return status


def _settle_in(job: dict[str, Any]) -> None:
    # Unbuffered, so that nothing printed is lost when the call is killed.
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(io.FileIO(fd, "w", closefd=False), "utf-8", "replace", write_through=True) for fd in (1, 2)
    )
    # Scripts wrap `sys.stdout.buffer` anew, and it would be closed if nothing else held the old wrapper.
    vars(sys).update(__stdout__=sys.stdout, __stderr__=sys.stderr)
    sys.argv = [job["script"]]
    if job["venv"]:
        os.environ["VIRTUAL_ENV"] = job["venv"]
        os.environ["PATH"] = os.pathsep.join([f"{job['venv']}/bin", *os.get_exec_path()])

    def finder(entry: str) -> _Folder:
        if entry in job["folders"] or _is_within(entry, job["folders"]):
            return _Folder(entry, job["siblings"] if entry in job["folders"] else None)
        raise ImportError

    sys.path_hooks.insert(0, finder)
    # Last, so that no script hides a module of Python's or of a library's.
    sys.path += job["folders"]


def _is_within(path: str, folders: list[str]) -> bool:
    return any(path.startswith(folder + os.sep) for folder in folders)


def _load(path: str, *names: str) -> ModuleType:
    module = ModuleType(names[0])
    sys.modules.update(dict.fromkeys(names, module))
    module.__file__ = path
    module.__loader__ = loader = _Source(names[0], path)
    loader.exec_module(module)
    return module


def _values() -> ModuleType:
    """The conversions to and from JSON, which most calls never need."""
    return sys.modules.get("__toolcrib_values__") or _load(os.path.join(_HERE, "values.py"), "__toolcrib_values__")


def _call(job: dict[str, Any]) -> Any:
    function = getattr(_load(job["script"], *_MAIN, "__tool__"), job["function"])
    if job["signature"]:
        result = _values().call(function, job["arguments"], job["signature"])
    else:
        result = function(**job["arguments"])
    if hasattr(type(result), "__await__") or hasattr(type(result), "__aiter__"):
        import asyncio

        result = asyncio.run(_awaited(result))
    if type(result).__name__ == "CompletedProcess":
        result.check_returncode()
        return result.stdout
    return result


async def _awaited(result: Any) -> Any:
    if hasattr(type(result), "__await__"):
        result = await result
    return [item async for item in result] if hasattr(type(result), "__aiter__") else result


def _encode(result: Any) -> bytes:
    if result is None:
        return b""
    if isinstance(result, str):
        return b"t" + _utf8(result)
    if isinstance(result, (bytes, bytearray, memoryview)):
        return b"b" + bytes(result)
    import json

    try:
        text = json.dumps(result, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError):
        text = json.dumps(_values().plain(result), ensure_ascii=False)
    return b"j" + _utf8(text)


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def _explain(error: BaseException, job: dict[str, Any]) -> str:
    """The exception, and the last line of the user's own code that it passed through."""
    place, is_own, trace = "", False, error.__traceback__
    while trace:
        file = trace.tb_frame.f_code.co_filename
        if is_own := _is_within(file, job["folders"]):
            place = f" ({os.path.basename(file)}:{trace.tb_lineno})"
        trace = trace.tb_next
    if isinstance(getattr(error, "exceptions", None), tuple):
        return "; ".join(_explain(each, job) for each in error.exceptions)  # type: ignore[attr-defined]
    try:
        message = str(error).strip()
    except Exception:
        message = ""
    if job["is_stock"] and is_own and message and not isinstance(error, _SLIPS):
        return message  # The stock words its errors for a model, and its lines are not the user's to mend.
    hint = ". `toolcrib check` says how to install it." if isinstance(error, ModuleNotFoundError) else ""
    if type(error).__module__ == "subprocess" and (said := getattr(error, "stderr", None)):
        hint = "\n" + (said if isinstance(said, str) else said.decode(errors="replace")).strip()
    return f"{type(error).__name__}{': ' * bool(message)}{message}{place}{hint}"


if __name__ == "__main__":
    sys.exit(run(sys.argv[1]))
