"""Where a folder's conversations are kept. Each has a folder of its own, with all that `--continue` needs."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from toolcrib.chat.memory import key
from toolcrib.spec import Json
from toolcrib.system import store
from toolcrib.system.home import Env, state_dir

_UNDO_SECONDS = 30 * 24 * 3600


class Saved(NamedTuple):
    folder: Path

    @property
    def file(self) -> Path:
        return self.folder / "conversation.chat"

    @property
    def archive(self) -> Path:
        return self.folder / "compacted"

    @property
    def edits(self) -> Path:
        return self.folder / "undo"

    def choices(self) -> Json:
        return store.load(self.folder / "choices.json")

    def keep(self, choices: Json) -> None:
        if choices != self.choices():
            with store.editing(self.folder / "choices.json") as stored:
                stored.update(choices)


def shelf(folder: Path, env: Env) -> Path:
    """Private, since what is typed and what tools return are kept in it."""
    path = state_dir(env) / "chats" / key(folder)
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def new(folder: Path, env: Env) -> Saved:
    """Nothing of it is written until something is said. Copies of files are not kept for ever."""
    for edits in shelf(folder, env).glob("*/undo"):
        with suppress(OSError):
            if edits.stat().st_mtime < time.time() - _UNDO_SECONDS:
                shutil.rmtree(edits)
    return Saved(shelf(folder, env) / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}")


def last(folder: Path, env: Env) -> Saved | None:
    every = (saved for saved in map(Saved, shelf(folder, env).iterdir()) if saved.file.exists())
    return max(every, key=lambda saved: saved.file.stat().st_mtime_ns, default=None)
