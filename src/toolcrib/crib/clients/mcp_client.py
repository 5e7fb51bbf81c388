"""Linking a client that starts the MCP servers named in a file. Only our own entry in that file is ever touched."""

import json
import os
import re
import sys
from collections.abc import Callable, Mapping
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from toolcrib.crib.clients import json_text
from toolcrib.spec import CribError, Json, Problem
from toolcrib.system.files import decode, read_bytes, write_atomic
from toolcrib.system.home import Env
from toolcrib.system.programs import split_path, which

_NAME = "toolcrib"
_BOM = "\ufeff"
_OUR_FOLDERS = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME")
"""Most clients withhold these from a server, which would then miss the user's trust, settings and log."""
_VARIABLE = re.compile(r"\$[\w{]")


class Syntax(Protocol):
    def parse(self, text: str) -> Json:
        """Raises ValueError."""

    def add(self, text: str, section: str, name: str, entry: Json) -> str: ...

    def remove(self, text: str, section: str, name: str) -> str: ...


class McpClient(NamedTuple):
    title: str
    file: Callable[[Env], Path]
    section: str = "mcpServers"
    syntax: Syntax = json_text
    extras: Mapping[str, Any] = {}
    variables: tuple[str, ...] = ()

    def link(self, root: Path, env: Env) -> str:
        file = _File(self, self.file(env))
        if not (ours := file.entries_for(root)):
            name = _free_name(root, file.servers)
            file.change({name: self._entry(root, env)})
            return f"Added {name} to {file.path}. Restart {self.title} to use it."
        if stale := {name: entry for name, entry in ours.items() if not which(entry["command"], env)}:
            file.change({name: {**entry, "command": _program(env)} for name, entry in stale.items()})
            return f"Pointed {', '.join(stale)} in {file.path} at this toolcrib. Restart {self.title} to use it."
        return f"{self.title} already uses {root}."

    def unlink(self, root: Path, env: Env) -> str:
        file = _File(self, self.file(env))
        if not (ours := file.entries_for(root)):
            return f"{file.path} has no entry that toolcrib made for {root}, so it stays as it is."
        file.change(dict.fromkeys(ours))
        return f"Removed {', '.join(ours)} from {file.path}."

    def check(self, root: Path, env: Env) -> list[Problem]:
        try:
            file = _File(self, self.file(env))
        except CribError:
            return []  # Nothing says that this client was ever linked.
        gone = (entry["command"] for entry in file.entries_for(root).values() if not which(entry["command"], env))
        fix = "Run `toolcrib link` for it again."
        return [Problem(f"{self.title} starts {path}, which is gone", file.path, 0, fix, True) for path in gone]

    def _entry(self, root: Path, env: Env) -> Json:
        program = _program(env)
        for path in (program, str(root)):
            if _VARIABLE.search(path):
                fix = "Rename it, since clients fill in variables."
                raise CribError(Problem(f"the path {path} has what looks like a variable in it", fix=fix))
        known = {**env, "PATH": os.pathsep.join(split_path(env)[0])}
        passed = {name: known[name] for name in (*self.variables, *_OUR_FOLDERS) if known.get(name)}
        return {"command": program, "args": _words(root), **self.extras} | ({"env": passed} if passed else {})


class _File:
    def __init__(self, client: McpClient, path: Path) -> None:
        self.path, self._syntax, self._section = path, client.syntax, client.section
        data = read_bytes(path) if path.exists() else b""
        decode(data, path)
        self._bom, self._text = _BOM * data.startswith(_BOM.encode()), data.decode("utf-8-sig")
        fix = "Mend it, and try again. It has not been changed."
        try:
            self._whole = self._syntax.parse(self._text)
        except (ValueError, RecursionError) as error:
            message, line = getattr(error, "msg", error), getattr(error, "lineno", 0)
            raise CribError(Problem(f"cannot be read: {message}", path, line, fix)) from None
        self.servers: Json = self._whole.get(self._section, {})
        if not isinstance(self.servers, dict):
            raise CribError(Problem(f"{self._section} does not hold servers by name", path, fix=fix))

    def entries_for(self, root: Path) -> dict[str, Json]:
        return {name: entry for name, entry in self.servers.items() if _is_ours(name, entry, root)}

    def change(self, entries: Mapping[str, Json | None]) -> None:
        """Set or remove entries. The new text is read back first, and must differ in nothing else."""
        text, section = self._text, self._section
        servers = {name: entry for name, entry in self.servers.items() if name not in entries}
        try:
            for name, entry in entries.items():
                text = self._syntax.remove(text, section, name) if name in self.servers else text
                if entry:
                    text, servers[name] = self._syntax.add(text, section, name, entry), entry
            is_faithful = {section: {}, **self._syntax.parse(text)} == {**self._whole, section: servers}
            data = (self._bom + text).encode()
        except ValueError:
            is_faithful = False
        if not is_faithful:
            steps = (f"set {name} to {json.dumps(e)}" if e else f"remove {name}" for name, e in entries.items())
            fix = f"Do it by hand: in {section}, {'; '.join(steps)}"
            raise CribError(Problem("is laid out in a way that toolcrib cannot safely edit", self.path, fix=fix))
        write_atomic(self.path, data, private=not self.path.exists())


def _words(root: Path) -> list[str]:
    return ["-C", str(root), "mcp"]


def _is_ours(name: str, entry: Any, root: Path) -> bool:
    """The user may have added options or variables since. One that serves an agent is their own."""
    if name.partition("-")[0] != _NAME or not isinstance(entry, dict):
        return False
    command, words = entry.get("command"), entry.get("args")
    is_toolcrib = isinstance(command, str) and command.endswith(f"/{_NAME}") and isinstance(words, list)
    return is_toolcrib and entry["args"][:3] == _words(root) and "--agent" not in str(entry["args"][3:])


def _free_name(root: Path, taken: Json) -> str:
    longer = f"{_NAME}-{re.sub('[^a-z0-9]+', '-', root.name.lower())[:16].strip('-') or 'crib'}"
    return next(name for name in chain([_NAME, longer], (f"{longer}-{n}" for n in count(2))) if name not in taken)


def _program(env: Env) -> str:
    """Links are not followed: the one in ~/.local/bin outlasts an upgrade."""
    for place in (sys.argv[0], os.path.join(os.path.dirname(sys.executable), _NAME), _NAME):
        if os.path.basename(place) == _NAME and (found := which(place, env)):
            return found
    raise CribError(Problem("there is no toolcrib program for a client to start", fix="Install toolcrib."))
