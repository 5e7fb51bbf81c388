"""A script's own environment, from its PEP 723 block."""

import json
import os
import sys
from pathlib import Path

from toolcrib.languages import Site
from toolcrib.languages.python.comments import Comment
from toolcrib.languages.python.interpreters import READY, is_ready, own_environment
from toolcrib.spec import CribError, Json, Problem, Tool
from toolcrib.system.files import digest

_EXAMPLE = 'Write `# /// script`, `# dependencies = ["httpx"]` and `# ///`, each on its own line.'


def read_block(found: list[Comment], path: Path) -> Json | None:
    starts = [index for index, (_, text) in enumerate(found) if text.split() == ["///", "script"]]
    if not starts:
        return None
    import tomllib

    line = found[starts[0]][0]
    if len(starts) > 1:
        raise CribError(Problem("there is a second `/// script` block", path, found[starts[1]][0], "Merge the two."))
    lines = [text.strip() for _, text in found[starts[0] + 1 :]]
    if "///" not in lines:
        raise CribError(Problem("the `/// script` block is never closed", path, line, _EXAMPLE))
    toml = "\n".join(lines[: lines.index("///")])
    try:
        # Padded, so that an error's line is the script's.
        block = tomllib.loads("\n" * line + toml)
    except tomllib.TOMLDecodeError as error:
        raise CribError(Problem(f"the `/// script` block is not valid TOML: {error}", path, line, _EXAMPLE)) from None
    needs, python = block.get("dependencies", []), block.get("requires-python", "")
    if not isinstance(needs, list) or not all(isinstance(each, str) for each in [python, *needs]):
        message = "`dependencies` must be a list of strings, and `requires-python` a string"
        raise CribError(Problem(message, path, line, _EXAMPLE))
    # Settings for uv can hold paths that are relative to the script.
    settings = [block["tool"], str(path.parent)] if "tool" in block else []
    key = digest(json.dumps([sorted(needs), python, settings], default=str).encode())
    return {"key": key, "python": python, "line": line}


def install(tool: Tool, site: Site) -> None:
    venv = own_environment(tool, site)
    if is_ready(venv):
        return
    import shutil

    from filelock import FileLock

    try:
        venv.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{venv}.lock"):
            if not is_ready(venv):
                shutil.rmtree(venv, ignore_errors=True)
                python = tool.details["environment"]["python"] or sys.executable
                _uv(tool, site, "venv", "--no-project", "--python", python, str(venv))
                _uv(tool, site, "sync", "--active", "--compile-bytecode", "--script", str(tool.source))
                (venv / READY).touch()
    except OSError as error:
        raise CribError(Problem(f"cannot make its environment in {venv}: {error.strerror}", tool.source)) from None


def _uv(tool: Tool, site: Site, *words: str) -> None:
    import subprocess

    from uv import find_uv_bin

    venv = own_environment(tool, site)
    env = {
        "UV_PYTHON_PREFERENCE": "system",
        **site.env,
        # The Python that runs us is the first choice, where the script allows it.
        "PATH": os.pathsep.join([str(Path(sys.executable).resolve().parent), *os.get_exec_path(site.env)]),
        "VIRTUAL_ENV": str(venv),
        **({"UV_PYTHON": str(venv)} if words[0] == "sync" else {}),
    }
    argv = [find_uv_bin(), "--quiet", "--color=never", *words]
    done = subprocess.run(argv, env=env, cwd=venv.parent, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        reason = " ".join(done.stderr.decode(errors="replace").split())
        line, fix = tool.details["environment"]["line"], "Mend the `/// script` block, and build again."
        raise CribError(Problem(f"its dependencies cannot be installed: {reason}", tool.source, line, fix))
