"""What a build writes: the same files and links for the same plan."""

import json
import os
import shlex
import site
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from toolcrib.crib import manifest
from toolcrib.crib.plan import Plan
from toolcrib.spec import Tool
from toolcrib.spec.dialects import declare
from toolcrib.system.programs import SHIM

VIEW = "build/aichat"
"""The crib as AIChat should see it."""

_SHEBANG_LIMIT = 120
_SHIM = """\
{shebang}
# Written by `toolcrib build`. Each name in this folder is a link to this file.
import sys
sys.executable = {executable!a}
sys.path += {path!a}
try:
    from toolcrib.runtime.shim import main
except ImportError:
    sys.exit("toolcrib has moved since this crib was built: run `toolcrib build` again")
main()
"""


class Outputs(NamedTuple):
    files: dict[str, bytes]
    """In an order such that each file works with those before it new and those after it old."""
    links: dict[str, str]


def render(root: Path, plan: Plan) -> Outputs:
    files = {f"bin/{SHIM}": _shim().encode(), manifest.PATH: manifest.encode(root, plan.tools, plan.agents)}
    files["functions.json"] = files[f"{VIEW}/functions.json"] = _declarations(plan.tools)
    for agent in plan.agents:
        from toolcrib.crib.definition import for_aichat

        files[f"{VIEW}/agents/{agent.name}/functions.json"] = declarations = _declarations(agent.tools)
        files[f"{VIEW}/agents/{agent.name}/index.yaml"] = for_aichat(agent).encode()
        if agent.folder.parent == root / "agents":
            files[f"agents/{agent.name}/functions.json"] = declarations
    files[f"{VIEW}/agents.txt"] = "".join(f"{agent.name}\n" for agent in plan.agents).encode()
    names = [*(tool.name for tool in plan.tools), *(agent.name for agent in plan.agents)]
    return Outputs(files, {f"bin/{name}": SHIM for name in names} | {f"{VIEW}/bin": "../../bin"})


def changed(root: Path, outputs: Outputs) -> Outputs:
    """The part that is not on disk as it should be."""
    return Outputs(
        {name: data for name, data in outputs.files.items() if _content(root / name) != data},
        {name: target for name, target in outputs.links.items() if link_target(f"{root}/{name}") != target},
    )


def link_target(path: str | Path) -> str | None:
    try:
        return os.readlink(path)
    except OSError:
        return None


def _content(path: Path) -> bytes | None:
    is_broken_shim = path.name == SHIM and not os.access(path, os.X_OK)
    return path.read_bytes() if path.is_file() and not is_broken_shim else None


def _declarations(tools: Iterable[Tool]) -> bytes:
    # One a line: easy to grep and diff, and `indent` would make the encoder ten times slower.
    lines = ",\n".join(f"  {json.dumps(entry, ensure_ascii=False)}" for entry in declare(tools, "aichat"))
    return (f"[\n{lines}\n]\n" if lines else "[]\n").encode(errors="replace")


def _shim() -> str:
    """Python is started isolated and without `site`, which halves its time, and is told where toolcrib is."""
    python = os.path.realpath(sys.executable)
    shebang = f"#!{python} -IS"
    if len(shebang) > _SHEBANG_LIMIT or shlex.quote(python) != python:
        shebang = f"#!/bin/sh\n'''exec' {shlex.quote(python)} -IS \"$0\" \"$@\"\n'''"
    installed = [folder for folder in (site.getusersitepackages(), *site.getsitepackages()) if folder in sys.path]
    path = list(dict.fromkeys([str(Path(__file__).parents[2]), *installed]))
    return _SHIM.format(shebang=shebang, executable=sys.executable, path=path)
