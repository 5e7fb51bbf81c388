"""Which of Node, tsx, bun and deno runs a script."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from toolcrib.languages import Site
from toolcrib.spec import Tool
from toolcrib.system.files import digest, read_text, write_atomic
from toolcrib.system.home import cache_dir
from toolcrib.system.programs import which

_OTHERS = {
    # Left alone, bun would load the working folder's .env and bunfig.toml, and install whatever a script imports.
    "bun": ("--no-install", f"--env-file={os.devnull}", f"--config={os.devnull}"),
    "deno": ("run", "-qA", "--no-config", "--no-lock", "--node-modules-dir=manual", "--unstable-sloppy-imports"),
}
TRANSFORM = "--experimental-transform-types"
_TYPE_FLAGS = f"""
const flags = ["{TRANSFORM}"].filter((flag) => process.allowedNodeEnvironmentFlags.has(flag));
if (flags.length || process.features.typescript) console.log(...flags, "--disable-warning=ExperimentalWarning");
"""


class Runtime(NamedTuple):
    argv: Sequence[str]
    homes: Sequence[Path]
    """Where it is installed."""
    is_node: bool = False
    strict: bool = False
    """It is Node with no help, which takes each `import` as it is written."""


def find(tool: Tool, site: Site) -> Runtime | None:
    """Node where it will do, since it can be started ahead of a call."""
    fallback = None
    for runtime in _installed(tool.source, site):
        if not (runtime.strict and tool.details.get("needs_compiler")):
            return runtime
        fallback = runtime
    return fallback


def wanted(tool: Tool) -> str:
    return "node 22.7 or later (or tsx, bun or deno)" if tool.source.suffix == ".ts" else "node"


def package_folders(script: Path) -> list[Path]:
    """The `node_modules` folders in a script's reach, nearest first."""
    places = (f"{folder}/node_modules" for folder in Path(os.path.realpath(script)).parents)
    return [Path(place) for place in places if os.path.isdir(place)]


def forget(site: Site) -> None:
    if node := which("node", site.env):
        _note(node, site).unlink(missing_ok=True)


def _installed(script: Path, site: Site) -> Iterator[Runtime]:
    if node := which("node", site.env):
        if script.suffix != ".ts":
            yield Runtime([node], [_home(node)], is_node=True, strict=True)
        elif flags := _type_flags(node, site):
            yield Runtime([node, *flags], [_home(node)], is_node=True, strict=True)
        if tsx := _program("tsx", script, site):
            yield _tsx(node, tsx, script)
    for name, options in _OTHERS.items():
        if program := _program(name, script, site):
            yield Runtime([program, *options], [_home(program)])


def _program(name: str, script: Path, site: Site) -> str | None:
    """A program that npm installed in the script's reach, or else the one on PATH."""
    places = [*(f"{folder}/.bin/{name}" for folder in package_folders(script)), name]
    return next(filter(None, (which(place, site.env) for place in places)), None)


def _tsx(node: str, tsx: str, script: Path) -> Runtime:
    """Node with tsx's loader. tsx's own command would start a second Node, which does not inherit the channel."""
    from urllib.parse import quote

    # pnpm leaves a shell script where npm leaves a link.
    packages = (Path(os.path.realpath(tsx)).parent.parent, Path(tsx).parent.parent / "tsx")
    package = next((folder for folder in packages if (folder / "dist/loader.mjs").is_file()), None)
    if not package:
        return Runtime([tsx], [_home(node), Path(tsx).parent.parent])
    # Left alone, it would obey the tsconfig.json of the working folder, which can redirect any import.
    configs = (folder / "tsconfig.json" for folder in script.parents)
    config = next(filter(Path.is_file, configs), Path(__file__).with_name("tsconfig.json"))
    setting = quote(f"process.env.TSX_TSCONFIG_PATH = {json.dumps(str(config))}")
    argv = [node, "--import", f"data:text/javascript,{setting}", "--import", (package / "dist/loader.mjs").as_uri()]
    return Runtime(argv, [_home(node), package.parent, config], is_node=True)


def _home(program: str) -> Path:
    """A program's install prefix, or the program alone where that would be a folder of the user's own files."""
    real = Path(os.path.realpath(program))
    prefix = real.parent.parent
    return prefix if any(os.path.isdir(f"{prefix}/{sign}") for sign in ("include/node", "conda-meta")) else real


def _note(node: str, site: Site) -> Path:
    status = os.stat(node)
    return cache_dir(site.env) / "node-1" / digest(os.fsencode(f"{node} {status.st_mtime_ns} {status.st_size}"))


def _type_flags(node: str, site: Site) -> list[str]:
    """The flags with which this Node runs TypeScript, or none if it cannot. It is asked once."""
    note = _note(node, site)
    if note.is_file():
        return read_text(note).split()
    import contextlib
    import subprocess

    try:
        flags = subprocess.check_output([node, "-e", _TYPE_FLAGS], env=site.env, text=True, timeout=30)
    except (OSError, subprocess.SubprocessError):
        return []
    with contextlib.suppress(OSError):
        write_atomic(note, flags)
    return flags.split()
