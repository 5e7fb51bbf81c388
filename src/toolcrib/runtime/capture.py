"""A tool's output: held in bounded memory, and turned into what a model or a person is given."""

import os
import stat
import time
from contextlib import suppress
from pathlib import Path

from toolcrib.spec import Attachment, Result
from toolcrib.system.home import Env, state_dir

RESULT_LIMIT = 32 << 20
"""The most bytes of a result that are kept whole."""

_TAIL = 256 << 10
_SAVED_BYTES, _SAVED_SECONDS = 256 << 20, 7 * 86400
_IMAGES = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpeg", b"GIF87a": "gif", b"GIF89a": "gif"}


class Capture:
    """The start of a stream up to a limit, and its very end."""

    def __init__(self, data: bytes = b"", limit: int = RESULT_LIMIT) -> None:
        self.head = bytearray()
        self.size = 0
        self._limit, self._tail = limit, b""
        self.add(data)

    @classmethod
    def of_file(cls, path: str) -> "Capture | None":
        """A file that the tool wrote. A link is not followed, since a sandboxed tool could aim it anywhere."""
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except OSError:
            return None
        try:
            found, capture = os.fstat(descriptor), cls()
            if not stat.S_ISREG(found.st_mode):
                return None
            while capture.size < min(found.st_size, RESULT_LIMIT) and (chunk := os.read(descriptor, 1 << 20)):
                capture.add(chunk)
            if found.st_size > capture.size:
                capture.size = max(capture.size, found.st_size - _TAIL)
                capture.add(os.pread(descriptor, _TAIL, capture.size))
            return capture
        finally:
            os.close(descriptor)

    def add(self, chunk: bytes) -> None:
        room = self._limit - len(self.head)
        self.head += chunk[:room]
        if len(chunk) > room:
            self._tail = (self._tail + chunk[room:][-_TAIL:])[-_TAIL:]
        self.size += len(chunk)

    def take_letter(self) -> str:
        letter = self.head[:1].decode("latin-1")
        del self.head[:1]
        self.size -= len(letter)
        return letter

    @property
    def is_whole(self) -> bool:
        return self.size == len(self.head)

    def text(self, cap: int | None, env: Env | None = None) -> tuple[str, bool]:
        """The text, and whether it is whole. Past the cap it is head and tail; with `env`, more is saved to a file."""
        if self.is_whole and (cap is None or self.size <= 4 * cap):
            whole = self.head.decode(errors="replace")
            if cap is None or len(whole) <= cap:
                return whole, True
        half = (cap or _TAIL // 2) // 2
        is_joined = self.size == len(self.head) + len(self._tail)
        head = self.head[: 4 * half].decode(errors="replace")[:half]
        tail = ((self.head[-4 * half :] if is_joined else b"") + self._tail).decode(errors="replace")[-half:]
        note = f"{max(self.size - len(head.encode()) - len(tail.encode()), 0)} bytes left out"
        if env and (path := _save(self.head, ".txt", env)):
            note += f"; {'all of it is' if self.is_whole else f'the first {RESULT_LIMIT >> 20} MB are'} in {path}"
        return f"{head}\n\n[... {note} ...]\n\n{tail}", False

    def is_binary(self) -> bool:
        sample = self.head[:8192].decode(errors="replace")
        nuls, broken = sample.count("\0"), sample[:8000].count("\ufffd")
        return bool(_image_kind(self.head) or (nuls and broken) or nuls + broken > max(8, len(sample) // 5))

    def described(self, env: Env) -> Result:
        kind = _image_kind(self.head)
        what = f"A {kind.upper()} image" if kind else "Binary data"
        path = _save(self.head, f".{kind or 'bin'}", env)
        kept = (Attachment(f"image/{kind}" if kind else "application/octet-stream", bytes(self.head)),)
        where = f", saved {'' if self.is_whole else 'in part '}at {path}" if path else ""
        return Result(f"[{what} of {self.size} bytes{where}]", attachments=kept if self.is_whole else ())


def _image_kind(data: bytearray) -> str | None:
    if data[:4] == b"RIFF" and data[8:12] == b"WEBP":
        return "webp"
    return next((kind for magic, kind in _IMAGES.items() if data.startswith(magic)), None)


def _save(data: bytearray, suffix: str, env: Env) -> Path | None:
    """Keep a result in a private file, and drop the oldest. A full disk costs the file, never the call."""
    folder = state_dir(env) / "results"
    path = folder / f"result-{os.urandom(12).hex()}{suffix}"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(data)
    except OSError:
        with suppress(OSError):
            path.unlink()
        return None
    with suppress(OSError), os.scandir(folder) as entries:
        total = 0
        for entry in sorted(entries, key=lambda entry: -entry.stat().st_mtime):
            total += entry.stat().st_size
            if total > _SAVED_BYTES or entry.stat().st_mtime < time.time() - _SAVED_SECONDS:
                os.unlink(entry)
    return path
