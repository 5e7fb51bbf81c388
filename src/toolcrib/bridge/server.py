"""How to reach a server: its entry, with the variables filled in and the environment chosen."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from toolcrib.bridge.config import Entry
from toolcrib.system.files import modified
from toolcrib.system.home import Env
from toolcrib.system.programs import split_path, which

Pairs = tuple[tuple[str, str], ...]

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w++)(?::-([^${}]*+))?\}")
_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh")
_INHERITED = (
    *("HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
)
"""What any program needs to find its files and the network. A server is a stranger's code, and gets no more."""


class ServerError(Exception):
    """What went wrong, worded to follow "the MCP server NAME"."""

    def __init__(self, message: str, fix: str = "") -> None:
        super().__init__(message, fix)
        self.message, self.fix = message, fix


class Server(NamedTuple):
    """Callers whose Servers are equal share a connection."""

    identity: tuple[Path, str]
    edition: str
    """Differs once the entry, or a script that it names, has been edited."""
    inherited: Pairs
    variables: Pairs
    """Those that were filled in."""
    argv: tuple[str, ...] = ()
    folder: str = ""
    env: Pairs = ()
    url: str = ""
    headers: Pairs = ()
    is_sse: bool = False


def resolve(entry: Entry, env: Env) -> Server:
    settings, used = entry.settings, dict[str, str]()

    def fill(value: Any, known: Env = env) -> str:
        def value_of(variable: re.Match[str]) -> str:
            name, default = variable.groups()
            if not known.get(name) and default is not None:
                return default
            if name not in known:
                raise ServerError(f"needs the variable {name}", "Set it in the crib's .env.")
            return used.setdefault(name, known[name])

        return _VARIABLE.sub(value_of, value if isinstance(value, str) else json.dumps(value))

    identity, inherited = (entry.path, entry.name), tuple(_inherited(env))
    if settings.get("url"):
        url = fill(settings["url"]).strip()
        if not url.lower().startswith(("http://", "https://")):
            raise ServerError('has a wrong "url"', "Begin it with https:// or http://.")
        headers = tuple((name, fill(value).strip()) for name, value in settings.get("headers", {}).items())
        is_sse = settings.get("type") == "sse"
        return Server(identity, repr(settings), inherited, tuple(used.items()), url=url, headers=headers, is_sse=is_sse)
    own = {name: fill(value) for name, value in settings.get("env", {}).items()}
    known = {**env, **own}
    folder = os.path.join(entry.path.parent, fill(settings.get("cwd", ""), known))
    command, *words = (fill(word, known) for word in (settings["command"], *settings.get("args", ())))
    try:
        os.fsencode("".join([folder, command, *words, *own, *own.values()]))
    except UnicodeEncodeError:
        raise ServerError("has characters that this locale cannot pass to a program", "Use a UTF-8 locale.") from None
    if not os.path.isdir(folder):
        raise ServerError('has a "cwd" that is no folder')
    if not (program := which(os.path.join(folder, command) if "/" in command else command, dict(inherited) | own)):
        # As written and up to a space, since a whole command line put there may hold a secret.
        first, _, rest = settings["command"].partition(" ")
        fix = 'Put its arguments in "args".' if rest else "Install it, or give its whole path."
        raise ServerError(f"needs {first}{' …' * bool(rest)}, which is not installed", fix)
    code = modified([program, *(os.path.join(folder, word) for word in words if word.endswith(_SCRIPTS))])
    edition = repr((settings, code[1:], code[0] if "/" in command else None))
    return Server(identity, edition, inherited, tuple(used.items()), (program, *words), folder, tuple(own.items()))


def _inherited(env: Env) -> Iterator[tuple[str, str]]:
    yield from ((name, env[name]) for name in _INHERITED if name in env)
    # Without shims and folders that are not there, a caller under AIChat has the same PATH as one in a shell.
    folders = (folder for folder in split_path(env)[0] if os.path.isabs(folder) and os.path.isdir(folder))
    yield "PATH", os.pathsep.join(dict.fromkeys(folders))
