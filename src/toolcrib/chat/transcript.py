"""A conversation's entries, kept in step with a file that a person may be editing."""

import fcntl
import os
from collections.abc import Sequence
from pathlib import Path

from toolcrib.chat import chatfile
from toolcrib.chat.chatfile import Entry
from toolcrib.spec import CribError, Problem
from toolcrib.system import files


class Transcript:
    """With no path it is only in memory, and without `save` its file is only read."""

    def __init__(self, path: Path | None = None, *, save: bool = True, private: bool = False) -> None:
        self.path, self._save, self._private = path, save, private
        self._load(self._on_disk())

    def refresh(self) -> None:
        """Take in any edit made to the file."""
        if self.path and self._save and (data := self._on_disk()) != self._data:
            self._load(data)

    def append(self, *entries: Entry) -> None:
        """Add entries, leaving the bytes before them as they are. An edit higher up is no obstacle."""
        last = [entry._replace(line=0) for entry in self.entries[-1:]]
        while True:
            written = self._line_end() + chatfile.write(entries, short=self._short)
            added = (written.replace("\n", "\r\n") if self._crlf else written).encode()
            if self._swap(self._data + added):
                break
            self.refresh()
            if [entry._replace(line=0) for entry in self.entries[-1:]] != last:
                raise self._set_aside(entries)
        self.entries += [entry._replace(line=entry.line + self._lines) for entry in chatfile.parse(written)[1]]
        self._data += added
        self._lines += written.count("\n")

    def rewrite(self, entries: Sequence[Entry]) -> None:
        """Put other entries in place of all that there are, as compacting does."""
        kept = [self.preamble] if self.preamble.text else []
        data = chatfile.write([*kept, *entries], short=self._short).encode()
        if not self._swap(data):
            raise CribError(Problem("was edited meanwhile, so it is left as it is", self.path))
        self._load(data)

    def _load(self, data: bytes) -> None:
        text = files.decode(data, self.path or Path())
        self.preamble, self.entries = chatfile.parse(text)
        self._data, self._lines = data, text.count("\n")
        self._short, self._crlf = chatfile.is_short(text), data.partition(b"\n")[0].endswith(b"\r")

    def _line_end(self) -> str:
        return "" if not self._data or self._data.endswith(b"\n") else "\n"

    def _on_disk(self) -> bytes:
        return files.read_bytes(self.path) if self.path and self.path.exists() else b""

    def _swap(self, data: bytes) -> bool:
        """Replace the file whole, unless it has changed. The slow writing comes before the look, not after it."""
        if self.path is None or not self._save:
            return True
        if len(data) > files.SIZE_LIMIT:
            raise CribError(Problem(f"would be larger than the limit of {files.SIZE_LIMIT >> 20} MB", self.path))
        target = self.path.resolve()
        try:
            mode = target.stat().st_mode & 0o777 if target.exists() else None
            staged = files.stage(target, data, 0o600 if self._private or mode else 0o666)
            folder = os.open(target.parent, os.O_RDONLY)
            try:
                with open(staged, "rb") as file:
                    os.fsync(file.fileno())
                if mode:
                    staged.chmod(mode)
                fcntl.flock(folder, fcntl.LOCK_EX)
                if unchanged := self._on_disk() == self._data:
                    staged.replace(target)
                return unchanged
            finally:
                os.close(folder)
                staged.unlink(missing_ok=True)
        except OSError as error:
            raise CribError(Problem(f"cannot be saved: {error.strerror}", self.path)) from None

    def _set_aside(self, entries: Sequence[Entry]) -> CribError:
        assert self.path
        aside = self.path.with_name(f"{self.path.stem}.unsaved-{os.urandom(3).hex()}.chat")
        files.write_atomic(aside, chatfile.write(entries), private=True)
        message = "was edited at its end meanwhile, so it is left as it is"
        return CribError(Problem(message, self.path, fix=f"What was to be added is in {aside.name}."))
