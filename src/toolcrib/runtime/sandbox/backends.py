"""The programs that make a sandbox: bubblewrap, docker and podman."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from toolcrib.runtime.caller import Caller
from toolcrib.runtime.sandbox.layout import Mount
from toolcrib.spec import CribError
from toolcrib.system.programs import which

# A read-only mount does not stop a connection to a socket, so the places where sockets live are emptied.
_EMPTIED = ("/tmp", "/var/tmp", "/run", "/home")


@contextmanager
def bubblewrap(mounts: list[Mount], caller: Caller, settings: dict[str, str], scratch: Path) -> Iterator[list[str]]:
    command = [_program("bwrap", caller), "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    command += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    for folder in dict.fromkeys(map(os.path.realpath, filter(os.path.isdir, _EMPTIED))):
        command += ["--tmpfs", folder]
    if settings["sandbox_network"] == "on":
        resolver = os.path.realpath("/etc/resolv.conf")
        command += ["--share-net", "--ro-bind-try", resolver, resolver]
    hidden_folders = []
    for path, access in mounts:
        if access != "hide":
            command += ["--bind" if access == "write" else "--ro-bind", path, path]
        elif os.path.isdir(path):
            command += ["--tmpfs", path]
            hidden_folders.append(path)
        else:
            command += ["--ro-bind", os.devnull, path]
    command += ["--dir", str(caller.folder)]
    for path in hidden_folders:
        command += ["--remount-ro", path]
    yield [*command, "--chdir", str(caller.folder), "--"]


@contextmanager
def container(mounts: list[Mount], caller: Caller, settings: dict[str, str], scratch: Path) -> Iterator[list[str]]:
    engine = _program(settings["sandbox"], caller)
    command = [engine, "run", "--rm", "--interactive", "--pull", "never", "--name", scratch.name]
    command += ["--read-only", "--tmpfs", "/tmp"]
    command += ["--cap-drop", "ALL", "--security-opt", "no-new-privileges", "--workdir", str(caller.folder)]
    is_rootless = settings["sandbox"] == "podman" and os.getuid() != 0
    command += ["--userns", "keep-id"] if is_rootless else ["--user", f"{os.getuid()}:{os.getgid()}"]
    command += [] if settings["sandbox_network"] == "on" else ["--network", "none"]
    shown: list[str] = []
    for path, access in mounts:
        if access == "hide" and any(Path(path).is_relative_to(folder) for folder in shown):
            empty = scratch / "empty"
            empty.mkdir(exist_ok=True)
            command += _bind(str(empty) if os.path.isdir(path) else os.devnull, path, "readonly")
        elif access != "hide" and not _is_system(path):
            command += _bind(path, path, *(["readonly"] if access == "read" else []))
            shown.append(path)
    try:
        yield [*command, "--entrypoint", "", "--", settings["sandbox_image"]]
    finally:
        # Ending the client does not end its container.
        remove = [engine, "rm", "--force", *(["--time", "0"] if settings["sandbox"] == "podman" else []), scratch.name]
        subprocess.run(remove, env=caller.env, stdin=subprocess.DEVNULL, capture_output=True)


def interpreter_in_image(program: str) -> str:
    name = os.path.basename(program)
    return "python3" if name.startswith("python") else name


def _bind(source: str, target: str, *options: str) -> list[str]:
    """The engines read this option as a line of CSV, so a comma in a path stays part of it."""
    fields = ["type=bind", f"source={source}", f"target={target}", *options]
    return ["--mount", ",".join('"' + field.replace('"', '""') + '"' for field in fields)]


def _is_system(path: str) -> bool:
    """The image brings its own."""
    return path in ("/usr", "/usr/local", "/usr/bin", "/bin", "/opt/homebrew")


def _program(name: str, caller: Caller) -> str:
    if found := which(name, caller.env):
        return found
    what = "bubblewrap (bwrap)" if name == "bwrap" else name
    raise CribError(
        f"the sandbox could not start, so nothing ran: {what} is not installed. "
        "Install it, or set `sandbox` to on (bubblewrap), docker or podman with `toolcrib config`."
    )
