"""The imports that would fail at a call, found with one process for each interpreter."""

import json
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from toolcrib.languages import Site
from toolcrib.languages.python.imports import Import, helpers_of, imports
from toolcrib.languages.python.interpreters import Interpreter, interpreter
from toolcrib.languages.python.sources import Module, Sources
from toolcrib.spec import CribError, Problem, Tool
from toolcrib.system.files import read_text

_EXTENDS_PATH = re.compile(r"^[^#\n]*?(?:sys\.path(?:\.(?:insert|append|extend)|\[| *\+?=)|addsitedir)", re.MULTILINE)
_PACKAGES = {
    "PIL": "pillow",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
    "dateutil": "python-dateutil",
    "dotenv": "python-dotenv",
    "docx": "python-docx",
    "pptx": "python-pptx",
    "fitz": "pymupdf",
    "git": "gitpython",
    "jwt": "pyjwt",
    "serial": "pyserial",
    "Crypto": "pycryptodome",
}
"""The best-known modules whose package has another name."""
_NAMESPACES = {"google", "azure", "zope", "jaraco"}
"""Names that many packages share, so that none can be suggested."""


class _Need(NamedTuple):
    name: str
    path: Path
    line: int
    certain: bool
    """Whether every call comes to it."""
    helper: Path | None = None
    """The helper that is meant, which must then not be installed as well."""


def missing_imports(tools: Sequence[Tool], site: Site) -> list[Problem]:
    problems: list[Problem] = []
    scripts: dict[Path, list[Tool]] = {}
    for tool in tools:
        scripts.setdefault(tool.source, []).append(tool)
    needs: dict[Interpreter, dict[_Need, Tool]] = {}
    for path, (tool, *others) in scripts.items():
        try:
            sources = Sources(path, read_text(path), site)
            found = _needs(sources, {each.function for each in (tool, *others)})
            needs.setdefault(interpreter(tool, site), {}).update(dict.fromkeys(found, tool))
        except CribError as error:
            problems += error.problems
    for python, wanted in needs.items():
        try:
            present = _present(python, {need.name for need in wanted}, site)
        except CribError as error:
            problems += error.problems
            continue
        for need, tool in wanted.items():
            if need.helper and need.name in present:
                message = f"this imports the installed {need.name}, and not {need.helper.name}"
                problems.append(Problem(message, need.path, need.line, "If the script is meant, rename it.", True))
            elif not need.helper and need.name not in present:
                fix = _how_to_install(need.name, tool, python, site)
                problems.append(Problem(f"{need.name} is not installed", need.path, need.line, fix, not need.certain))
    return list(dict.fromkeys(problems))


def _needs(sources: Sources, functions: set[str]) -> Iterator[_Need]:
    pending: list[tuple[Module, bool]] = [(sources.script, True)]
    seen = set(pending)
    # After a script has added to `sys.path`, there is no telling where a module comes from.
    traceable = True
    for module, always in pending:
        traceable = traceable and not _EXTENDS_PATH.search(module.text)
        for each in _expected(module, sources):
            certain = always and (not each.function or (module is sources.script and each.function in functions))
            helpers = helpers_of(each.name, each.members, sources)
            new = [(helper, certain) for helper in helpers if (helper, certain) not in seen]
            seen.update(new)
            pending += new
            if not helpers:
                if traceable or not _is_in_crib(each.name, sources.site.root):
                    yield _Need(each.name, module.path, each.line, certain and traceable)
            elif "run" not in helpers[0].names and "." not in helpers[0].name:
                yield _Need(helpers[0].name, module.path, each.line, certain, helpers[0].path)


def _is_in_crib(name: str, root: Path) -> bool:
    """Scripts for llm-functions add its root or `utils/` to `sys.path`."""
    stem = name.replace(".", "/")
    return any((folder / file).exists() for folder in (root, root / "utils") for file in (stem, f"{stem}.py"))


def _expected(module: Module, sources: Sources) -> list[Import]:
    """Stock helpers import their extras late, and say themselves when one is missing."""
    lenient = module is not sources.script and sources.site.is_stock(module.path)
    return [each for each in imports(module) if each.name and not each.optional and not (lenient and each.function)]


def _present(python: Interpreter, names: set[str], site: Site) -> set[str]:
    if not names:
        return set()
    argv = [python.program, str(Path(__file__).resolve().with_name("probe.py"))]
    try:
        asked = json.dumps(sorted(names)).encode()
        done = subprocess.run(argv, input=asked, env=site.env, capture_output=True, timeout=60, check=True)
        return set(json.loads(done.stdout.splitlines()[-1]))
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        fix = "Tools need Python 3.9 or later. Make its environment again."
        raise CribError(Problem("does not run", Path(python.program), fix=fix)) from None


def _how_to_install(name: str, tool: Tool, python: Interpreter, site: Site) -> str:
    top = name.partition(".")[0]
    if top.startswith("_"):
        return f"If it is a helper, put {top}.py beside the script or in tools/."
    package = "PACKAGE" if top in _NAMESPACES else _PACKAGES.get(top, top)
    if site.is_stock(tool.source):
        return f"Install its package beside toolcrib: {shlex.quote(sys.executable)} -m pip install {package}"
    if "environment" in tool.details:
        return f'Add its package, such as "{package}", to `dependencies` in the script, and run: toolcrib build'
    if python.venv:
        return f"Install its package in the crib's .venv: {shlex.quote(python.program)} -m pip install {package}"
    block = f'# /// script\n  # dependencies = ["{package}"]\n  # ///'
    return f"Name its package at the top of {tool.source.name}, and run `toolcrib build`:\n  {block}"
