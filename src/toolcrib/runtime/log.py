"""The log: one JSON line an event, private to the user, rotated, and never a reason for a call to fail."""

import fcntl
import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from toolcrib.runtime.caller import Caller
from toolcrib.runtime.environment import redact
from toolcrib.spec import Json, Result, Tool
from toolcrib.system.home import Env, state_dir

VERSION = 1
_FILE_SIZE = 16 << 20
_OLD_FILES = 3
_LINE_BUDGET = 64 << 10
"""Arguments longer than this are cut, and such a call cannot be replayed."""


def log_files(env: Env) -> list[Path]:
    """Newest first."""
    return [state_dir(env) / f"log{f'.{age}' if age else ''}.jsonl" for age in range(_OLD_FILES + 1)]


def record_call(
    root: Path, tool: Tool, arguments: str | Json, result: Result, caller: Caller, secrets: Mapping[str, str]
) -> None:
    cleaner = _Cleaner(secrets)
    fields: Json = {
        "front_end": caller.front_end,
        "crib": str(root),
        "folder": str(caller.folder),
        "tool": tool.label,
        "arguments": cleaner.clean(arguments),
        "outcome": result.outcome,
        "ms": round(result.seconds * 1000, 1),
    }
    if tool.bound:
        fields["bound"] = cleaner.clean(dict(tool.bound))
    if cleaner.has_cut:
        fields["cut"] = True
    if cleaner.blanked:
        fields["blanked"] = sorted(cleaner.blanked)
    if not result.ok:
        fields["error"] = redact(json.loads(result.text)["error"], secrets)[:300]
    record("call", fields, caller.env)


def record(event: str, fields: Json, env: Env) -> None:
    """Append one line. It is one write to a file opened for appending, so concurrent writers never mix."""
    now = time.time()
    stamp = f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(now))}.{int(now % 1 * 1000):03}Z"
    entry = {"v": VERSION, "id": os.urandom(5).hex(), "time": stamp, "event": event, **fields}
    line = json.dumps(entry, default=str).encode() + b"\n"
    with suppress(OSError):
        log = _open(state_dir(env))
        try:
            if (written := os.write(log, line)) < len(line):
                # The disk is full. Half a line would spoil the next one too.
                os.ftruncate(log, os.lseek(log, 0, os.SEEK_CUR) - written)
            if os.fstat(log).st_size > _FILE_SIZE:
                _rotate(log, log_files(env))
        finally:
            os.close(log)


def _open(folder: Path) -> int:
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK
    try:
        return os.open(f"{folder}/log.jsonl", flags, 0o600)
    except FileNotFoundError:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return os.open(f"{folder}/log.jsonl", flags, 0o600)


def _rotate(log: int, files: list[Path]) -> None:
    """A writer that still has the file open adds its line to the renamed file, so nothing is lost."""
    fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
    if os.path.samestat(os.fstat(log), files[0].stat()):
        for newer, older in reversed(list(pairwise(files))):
            with suppress(FileNotFoundError):
                newer.replace(older)


class _Cleaner:
    """Copies a value without its secrets, up to the budget."""

    def __init__(self, secrets: Mapping[str, str]) -> None:
        self._secrets, self._room, self.has_cut = secrets, _LINE_BUDGET, False
        self.blanked: set[str] = set()

    def clean(self, value: Any, depth: int = 0) -> Any:
        self._room -= 4
        if self._room <= 0 or depth > 64:
            self.has_cut = True
            return "…"
        if isinstance(value, dict):
            pairs = (pair for pair in value.items() if self._has_room())
            return {self.clean(str(key)): self.clean(item, depth + 1) for key, item in pairs}
        if isinstance(value, list | tuple):
            return [self.clean(item, depth + 1) for item in value[:_LINE_BUDGET] if self._has_room()]
        if not isinstance(value, str):
            return value if (text := self._redact(str(value))) == str(value) else text
        text = self._redact(value[: 2 * _LINE_BUDGET])
        if len(text) > self._room or len(value) > 2 * _LINE_BUDGET:
            self.has_cut, text = True, text[:1000] + "…"
        self._room -= len(text)
        return text

    def _redact(self, text: str) -> str:
        if (hidden := redact(text, self._secrets)) != text:
            self.blanked.update(name for name in self._secrets.values() if f"«{name}»" in hidden)
        return hidden

    def _has_room(self) -> bool:
        self.has_cut |= self._room <= 0
        return self._room > 0
