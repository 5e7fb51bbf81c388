"""One commit of a git repository, read without a checkout: no file of it reaches the disk unless it is asked for."""

import io
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from toolcrib.spec import CribError, Problem
from toolcrib.system import git, trees
from toolcrib.system.home import Env
from toolcrib.system.trees import File, Tree

DOWNLOAD_LIMIT = 512 << 20
_LISTING_LIMIT = 16 << 20
"""About 150,000 files. A few trees that hold one another can list billions."""
_NETWORK_SECONDS = 600
_CREDENTIALS = re.compile(r"^(https?://)[^/]*@")
_REF = re.compile(r"\w[\w./+@-]*")
_REMOTE = re.compile(r"[^/]*:")
_NOT_FILES = {"120000": "a symbolic link", "160000": "a submodule"}


class Entry(NamedTuple):
    mode: str
    id: str
    size: int


class Snapshot(NamedTuple):
    url: str
    """Without any password."""
    commit: str
    entries: dict[str, Entry]
    store: Path
    """The bare repository that holds it."""
    env: Env

    def under(self, folder: str) -> list[str]:
        """The paths in a folder, given with its last slash."""
        return [path for path in self.entries if path.startswith(folder) and os.path.basename(path) != trees.FINDER]

    def folder(self, folder: str) -> Tree:
        return {path.removeprefix(folder): file for path, file in self.read(self.under(folder)).items()}

    def read(self, paths: Iterable[str]) -> Tree:
        wanted = {path: self.entries[path] for path in paths}
        trees.check({path: entry.size for path, entry in wanted.items()}, self.url)
        for path, entry in wanted.items():
            if kind := _NOT_FILES.get(entry.mode):
                raise CribError(f"{self.url}: {path} is {kind}, and only plain files are taken")
        ids = "".join(f"{entry.id}\n" for entry in wanted.values())
        stream = io.BytesIO(git.run(self.store, "cat-file", "--batch", env=self.env, input=ids.encode()))
        tree = {}
        for path, entry in wanted.items():
            stream.readline()
            tree[path] = File(stream.read(entry.size), entry.mode == "100755")
            stream.readline()
        return tree


def address(url: str) -> str:
    """A URL as it is shown and stored: with no password in it, or as a whole path."""
    return _CREDENTIALS.sub(r"\1", _reachable(url)).rstrip("/")


@contextmanager
def fetched(url: str, ref: str = "", env: Env = os.environ) -> Iterator[Snapshot]:
    """A branch, a tag or a commit; by default, the main branch."""
    _check_ref(ref)
    with _scratch() as store:
        git.run(store, "init", "--quiet", "--bare", "--template=", env=env)
        _reach(store, env, ["fetch", "--depth=1", "--no-tags"], url, ref or "HEAD")
        yield _snapshot(store, url, "FETCH_HEAD", env)


@contextmanager
def cloned(url: str, env: Env = os.environ) -> Iterator[Snapshot]:
    """The main branch, to `push` a change of. In an empty repository it has no commit."""
    with _scratch() as store:
        _reach(store, env, ["clone", "--depth=1", "--no-tags"], url, ".")
        is_empty = not git.run(store, "for-each-ref", env=env)
        yield Snapshot(address(url), "", {}, store, env) if is_empty else _snapshot(store, url, "HEAD", env)


def push(base: Snapshot, url: str, branch: str, message: str, removed: str, added: Tree) -> None:
    """Commit as the user, with one folder removed and some files added. Never by force."""
    _check_ref(branch)
    store, env = base.store, base.env
    target = f"refs/heads/{branch}" if branch else os.fsdecode(git.run(store, "symbolic-ref", "HEAD", env=env).strip())
    lines = [b"commit refs/new", b"committer " + git.run(store, "var", "GIT_COMMITTER_IDENT", env=env).strip()]
    lines += [_counted(message.encode()), *([f"from {base.commit}".encode()] if base.commit else [])]
    lines.append(f"D {removed}".encode())
    for path, file in added.items():
        lines += [f"M {'100755' if file.executable else '100644'} inline {path}".encode(), _counted(file.data)]
    git.run(store, "fast-import", "--quiet", env=env, input=b"\n".join([*lines, b""]))
    _reach(store, env, ["push"], url, f"refs/new:{target}")


def _counted(data: bytes) -> bytes:
    return b"data %d\n%s" % (len(data), data)


def _check_ref(ref: str) -> None:
    if ref and not _REF.fullmatch(ref):
        raise CribError(f"{ref!r} is not the name of a branch, a tag or a commit")


@contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="toolcrib-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def _reach(store: Path, env: Env, command: list[str], url: str, word: str) -> None:
    def watch() -> None:
        if _size(store) > DOWNLOAD_LIMIT:
            raise CribError(f"it is larger than the limit of {DOWNLOAD_LIMIT >> 20} MB")

    words = (*command, "--quiet", "--end-of-options", _reachable(url), word)
    try:
        git.run(store, *words, env=env, timeout=_NETWORK_SECONDS, watch=watch)
        watch()
    except CribError as error:
        said = error.problems[0]
        message = said.message.replace(_reachable(url), address(url))
        raise CribError(Problem(f"{address(url)}: {message}", fix=said.fix)) from None


def _reachable(url: str) -> str:
    if not url or url.startswith("-") or not url.isprintable():
        raise CribError(f"{url!r} is not the URL or the path of a git repository")
    return url if _REMOTE.match(url) else os.path.abspath(os.path.expanduser(url))


def _snapshot(store: Path, url: str, revision: str, env: Env) -> Snapshot:
    commit = git.run(store, "rev-parse", "--verify", f"{revision}^{{commit}}", env=env).decode().strip()
    records = git.run(store, "ls-tree", "-r", "-l", "-z", commit, env=env, limit=_LISTING_LIMIT).split(b"\0")[:-1]
    entries = {}
    for record in records:
        facts, _, path = record.decode(errors="surrogateescape").partition("\t")
        mode, _, name, size = facts.split()
        entries[path] = Entry(mode, name, int(size) if size.isdecimal() else 0)
    return Snapshot(address(url), commit, entries, store, env)


def _size(store: Path) -> int:
    total = 0
    for path in store.glob("objects/*/*"):
        with suppress(OSError):  # Git renames files as it goes.
            total += path.stat().st_size
    return total
