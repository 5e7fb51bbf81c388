"""Which neighbours a script may load, going by its text alone.

A shell script can name a file in too many ways to follow exactly, so this errs towards finding too much.
"""

import os
import re

from toolcrib.languages import SUFFIXES

_FROM = re.compile(r"\bfrom[ \t]++\.*+(\w++)[\w.]*+[ \t]++import\b")
_IMPORT = re.compile(r"(?:^|[;:]|\bfrom[ \t]++\.)[ \t]*+import[ \t]++([\w., \t]++)", re.MULTILINE)
_PATH = re.compile(r"[\w./-]++")


def mentioned(path: str, data: bytes) -> set[str]:
    """The names of the files and folders that this file may load, in lower case."""
    text = data.decode("utf-8-sig", errors="replace").lower()
    names: set[str] = set()
    if path.endswith(".py"):
        items = (item.strip() for line in _IMPORT.findall(text) for item in line.split(","))
        modules = {*_FROM.findall(text), *(re.split(r"[.\s]", item)[0] for item in items)}
        names |= modules | {f"{module}.py" for module in modules}
    for word in set(_PATH.findall(text)):
        *folders, last = word.rstrip(".").split("/")
        stem, suffix = os.path.splitext(last)
        names.update(folders, [last] if folders or suffix or last.startswith("_") else [])
        # JavaScript leaves the suffix out, and TypeScript writes .js for .ts.
        if word.startswith(".") and suffix in ("", ".js") and not path.endswith((".py", ".sh")):
            names.update(stem + other for other in (".js", ".mjs", ".cjs", ".ts", ".json"))
        elif last.startswith("_") and not suffix and path.endswith(".py"):
            names.add(f"{last}.py")  # It may be given to importlib.
    return names


def is_code(path: str) -> bool:
    return os.path.splitext(path)[1] in (*SUFFIXES, ".bash", "")
