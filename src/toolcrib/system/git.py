"""The one way that we run git, such that nothing a repository configures is run.

A repository's own `.git/config` can name programs. The user's configuration still holds, for credentials and proxies.
"""

import os
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from toolcrib.spec import CribError, Problem
from toolcrib.system.home import Env
from toolcrib.system.programs import which

_INERT = {
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "core.alternateRefsCommand": "true",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "log.showSignature": "false",
    "format.pretty": "medium",  # A format that asks about signatures would run gpg.program.
    "status.submoduleSummary": "false",
    "submodule.recurse": "false",
    "color.ui": "false",
}
_NO_DRIVERS = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=all")
# A repository can overrule the settings for these, but not the flags.
_FLAGS = {
    "status": ("--ignore-submodules=all",),
    "diff": _NO_DRIVERS,
    "log": _NO_DRIVERS,
    "show": _NO_DRIVERS,
    "clone": ("--bare", "--no-local", "--template="),
    "fetch": ("--no-recurse-submodules",),
    "push": ("--no-recurse-submodules",),
}
_READ_THE_WORK_TREE = {"status", "diff", "ls-files"}
_TRANSPORTS = "file:git:http:https:ssh"
_FOR_THE_USER = ("GIT_SSH", "GIT_SSL", "GIT_ASKPASS", "GIT_TERMINAL_PROMPT", "GIT_AUTHOR", "GIT_COMMITTER", "GIT_PROXY")
_CONFIGURATION = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CEILING", "GIT_EXEC_PATH")
# Short, because Python's `wait` sleeps longer and longer between its looks.
_WATCH_SECONDS = 0.005

Watch = Callable[[], None]


class GitError(CribError):
    """Git is missing, took too long or refused."""


def run(
    folder: Path,
    command: str,
    *words: str,
    env: Env = os.environ,
    input: bytes = b"",
    timeout: float = 60,
    limit: int = 80 << 20,
    watch: Watch = lambda: None,
) -> bytes:
    """What `git COMMAND WORDS` prints in a folder. Put `--end-of-options` before any word that is someone else's.

    Only `clone`, `fetch` and `push` may reach another repository, and they are for folders that we made.
    `watch` is called while git runs, and may stop it by raising.
    """
    settings = _INERT | (_without_filters(folder, env, timeout) if command in _READ_THE_WORK_TREE else {})
    if not (git := which("git", env)):
        raise GitError(Problem("git is not installed", fix="Install it, or add its folder to PATH."))
    argv = [git, "--no-pager", "-C", str(folder), command, *_FLAGS.get(command, ()), *words]
    variables = _environment(env, settings, _TRANSPORTS if command in ("clone", "fetch", "push") else "none")
    deadline = time.monotonic() + timeout
    with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
        stdin.write(input)
        stdin.seek(0)
        with subprocess.Popen(argv, env=variables, stdin=stdin, stdout=stdout, stderr=stderr) as process:
            try:
                while not _has_ended(process):
                    watch()
                    if time.monotonic() > deadline:
                        raise GitError(f"git {command} took more than {timeout:g} seconds")
                    if max(os.fstat(file.fileno()).st_size for file in (stdout, stderr)) > limit:
                        raise GitError(f"git {command} printed more than the limit of {limit >> 20} MB")
            finally:
                process.kill()
        if process.returncode:
            stderr.seek(0)
            raise GitError(f"git {command} failed: {stderr.read(1000).decode(errors='replace').strip()}")
        stdout.seek(0)
        return stdout.read()


def _has_ended(process: subprocess.Popen[bytes]) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(_WATCH_SECONDS)
    return process.returncode is not None


def _without_filters(folder: Path, env: Env, timeout: float) -> dict[str, str]:
    """No switch turns filters off, so each that is configured is emptied by name."""
    keys = os.fsdecode(run(folder, "config", "--list", "--name-only", "-z", env=env, timeout=timeout)).split("\0")
    return {key: "" for key in keys if key.startswith("filter.")}


def _environment(env: Env, settings: Mapping[str, str], transports: str) -> dict[str, str]:
    # Inside a hook, GIT_DIR and its kin would point us at another repository.
    kept = (*_FOR_THE_USER, *_CONFIGURATION)
    variables = {name: value for name, value in env.items() if not name.startswith("GIT_") or name.startswith(kept)}
    for number, (key, value) in enumerate(settings.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables | {
        "GIT_CONFIG_COUNT": str(len(settings)),
        "GIT_ALLOW_PROTOCOL": transports,
        "GIT_NO_LAZY_FETCH": "1",
        "GIT_NO_REPLACE_OBJECTS": "1",
        "GIT_OPTIONAL_LOCKS": "0",
    }
