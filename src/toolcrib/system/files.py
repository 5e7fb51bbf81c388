"""Reading the files that people write, and writing ours."""

import os
from collections.abc import Iterable
from pathlib import Path

from toolcrib.spec import CribError, Problem

SIZE_LIMIT = 64 << 20

_PACKAGE = Path(__file__).parent.parent
STOCK = _PACKAGE / "stock" if (_PACKAGE / "stock").is_dir() else _PACKAGE.parent.parent
"""The folder with the stock's `tools/` and `agents/`, and `docs/`: in the wheel, or else the checkout."""
STOCK_SCRIPTS = (f"{STOCK}/tools/", f"{STOCK}/agents/")


def read_bytes(path: Path | str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            if os.fstat(file.fileno()).st_size > SIZE_LIMIT:
                raise CribError(Problem(f"is larger than the limit of {SIZE_LIMIT >> 20} MB", Path(path)))
            return file.read()
    except OSError as error:
        raise CribError(Problem(f"cannot be read: {error.strerror}", Path(path))) from None


def decode(data: bytes, path: Path) -> str:
    """UTF-8 as editors save it, without its BOM and with plain line ends."""
    fix = "Save it as UTF-8, rather than UTF-16 or a code page."
    if b"\0" in data[:2]:  # UTF-16 with no BOM is often valid UTF-8.
        raise CribError(Problem("is not UTF-8 text", path, 1, fix))
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise CribError(Problem("is not UTF-8 text", path, data.count(b"\n", 0, error.start) + 1, fix)) from None
    # Among other line ends, a lone CR is content: shell scripts hold them.
    return text.replace("\r\n" if "\n" in text else "\r", "\n")


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)


def digest(data: bytes) -> str:
    import hashlib

    return hashlib.sha256(data).hexdigest()[:24]


def modified(paths: Iterable[str | Path]) -> list[tuple[int, int] | None]:
    """A cheap reading that differs once any of these files or folders is changed, made or removed."""
    readings: list[tuple[int, int] | None] = []
    for path in paths:
        try:
            found = os.stat(path)
            readings.append((found.st_mtime_ns, found.st_ino))
        except OSError:
            readings.append(None)
    return readings


def stage(path: Path, data: bytes, mode: int = 0o666) -> Path:
    """Write what `path` will hold to a hidden file beside it, for `replace` to put in place."""
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f".{path.name[:100]}.{os.urandom(6).hex()}.staged")
    try:
        with open(os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(data)
    except BaseException:
        staged.unlink(missing_ok=True)
        raise
    return staged


def write_atomic(path: Path, data: str | bytes, *, private: bool = False) -> None:
    """Replace a file's content whole or not at all, keeping its mode and any symlink that leads to it."""
    path = path.resolve()
    mode = 0o600 if private else path.stat().st_mode & 0o777 if path.exists() else None
    staged = stage(path, data.encode() if isinstance(data, str) else data, 0o666 if mode is None else 0o600)
    with open(staged, "rb") as file:
        os.fsync(file.fileno())
    if mode is not None:
        staged.chmod(mode)
    staged.replace(path)
