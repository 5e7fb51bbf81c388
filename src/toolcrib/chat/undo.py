"""Taking back the edits that file tools made, a turn at a time.

Each turn with edits has a numbered folder. It holds what the files held, each under its digest, and a journal with a
line before each edit and a line after it. So an edit that a kill cut short is known to have no certain outcome.
"""

import json
import os
import shutil
import stat
import threading
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from toolcrib.spec import CribError, Json
from toolcrib.system import files

VERSION = 1
TURNS_KEPT = 20


class State(NamedTuple):
    kind: str
    """`absent`, `file`, `link`, or `other` for what cannot be kept."""
    digest: str = ""
    mode: int = 0


class Edit(NamedTuple):
    path: Path
    before: State
    after: State | None


class Undone(NamedTuple):
    restored: list[Path]
    left: dict[Path, str]
    """Each with the reason."""


class Journal:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._turn: Path | None = None
        self._open: dict[Path, State] = {}
        self._lock = threading.RLock()

    def will_edit(self, request: Json) -> Json:
        """Serves the channel's `edit`. If the file cannot be kept, the tool hears so, and leaves it alone."""
        path = Path(str(request["path"]))
        path = path.parent.resolve() / path.name
        try:
            with self._lock:
                if path in self._open:
                    self._close(path)
                state, data = _look(path)
                self._turn = self._turn or self._new_turn()
                if state.digest:
                    files.stage(self._turn / state.digest, data, 0o600).replace(self._turn / state.digest)
                self._note(path, before=state)
                self._open[path] = state
        except OSError as error:
            raise CribError(f"{path} was left alone, since no copy can be kept for /undo: {error.strerror}") from None
        return {}

    def settle(self) -> list[Edit]:
        """Note what the edits have left, once the call that made them has ended."""
        with self._lock:
            return [self._close(path) for path in list(self._open)]

    def end_turn(self) -> None:
        self.settle()
        self._turn = None

    def before(self, edit: Edit) -> bytes:
        """What a file held before an edit of this turn."""
        return files.read_bytes(self._turn / edit.before.digest) if self._turn and edit.before.digest else b""

    def undo(self) -> Undone | None:
        """Take back the last turn that edited any file, and has not been taken back."""
        for turn in reversed(self._turns()):
            undone = Undone([], {})
            for path, edits in _read(turn / "journal").items():
                try:
                    if _revert(edits, turn):
                        undone.restored.append(path)
                except (CribError, OSError) as error:
                    copy = f". What it held before is in {turn / edits[0].before.digest}" * bool(edits[0].before.digest)
                    undone.left[path] = f"{error.strerror if isinstance(error, OSError) else error}{copy}"
            if undone.left:
                (turn / "journal").unlink()
            elif (turn / "journal").exists():
                shutil.rmtree(turn)
            if any(undone):
                return undone
        return None

    def _turns(self) -> list[Path]:
        return sorted(self._folder.glob("[0-9]" * 6))

    def _new_turn(self) -> Path:
        turns = self._turns()
        for old in turns[: 1 - TURNS_KEPT]:
            shutil.rmtree(old)
        turn = self._folder / f"{int(turns[-1].name) + 1 if turns else 1:06}"
        turn.mkdir(mode=0o700, parents=True)
        return turn

    def _close(self, path: Path) -> Edit:
        edit = Edit(path, self._open.pop(path), None)
        with suppress(OSError):
            edit = edit._replace(after=(after := _look(path)[0]))
            self._note(path, after=after)
        return edit

    def _note(self, path: Path, **state: State) -> None:
        assert self._turn
        with open(self._turn / "journal", "a") as journal:
            journal.write(json.dumps({"v": VERSION, "path": str(path), **state}) + "\n")


def _look(path: Path) -> tuple[State, bytes]:
    try:
        status = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return State("absent"), b""
    if stat.S_ISLNK(status.st_mode):
        data = os.fsencode(os.readlink(path))
        return State("link", files.digest(data)), data
    if not stat.S_ISREG(status.st_mode) or status.st_size > files.SIZE_LIMIT:
        return State("other"), b""
    data = path.read_bytes()
    return State("file", files.digest(data), stat.S_IMODE(status.st_mode)), data


def _read(journal: Path) -> dict[Path, list[Edit]]:
    edits: dict[Path, list[Edit]] = defaultdict(list)
    # A last line with no end was cut short, and the edit that it announced never began.
    for line in files.read_text(journal).split("\n")[:-1] if journal.exists() else ():
        try:
            record = json.loads(line)
            if record["v"] != VERSION:
                raise CribError(f"{journal} was written by a newer toolcrib")
            made = edits[path := Path(record["path"])]
            if "before" in record:
                made.append(Edit(path, State(*record["before"]), None))
            else:
                made[-1] = made[-1]._replace(after=State(*record["after"]))
        except (ValueError, LookupError, TypeError):
            raise CribError(f"{journal} is damaged, so nothing was undone") from None
    return edits


def _revert(edits: list[Edit], turn: Path) -> bool:
    """Put one file back as it was before the first of its edits, unless that would lose any other change."""
    path, original = edits[0].path, edits[0].before
    now = _look(path)[0]
    if "other" in (original.kind, now.kind):
        raise CribError(f"it is no plain file, or is larger than the limit of {files.SIZE_LIMIT >> 20} MB")
    if now == original:
        return False
    for edit, following in zip(edits, [*(edit.before for edit in edits[1:]), now], strict=True):
        if edit.after is None and following != edit.before:
            raise CribError("the chat was killed while editing it, so a later change cannot be ruled out")
        if following != (edit.after or edit.before) or path.parent.resolve() != path.parent:
            raise CribError("it has changed since")
    if original.kind == "absent":
        path.unlink()
        return True
    if files.digest(data := files.read_bytes(turn / original.digest)) != original.digest:
        raise CribError("its copy is damaged")
    if original.kind == "link" or now.kind == "link":
        path.unlink(missing_ok=True)
    if original.kind == "link":
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(os.fsdecode(data))
    else:
        files.write_atomic(path, data, private=True)
        path.chmod(original.mode)
    return True
