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
NETWORK_SECONDS = 600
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
    """A branch, tag or commit; by default, the main branch."""
    if ref and not _REF.fullmatch(ref):
        raise CribError(f"{ref!r} is not the name of a branch, a tag or a commit")
    with empty_store(env) as store:

        def watch() -> None:
            if _size(store) > DOWNLOAD_LIMIT:
                raise CribError(f"{address(url)} is larger than the limit of {DOWNLOAD_LIMIT >> 20} MB")

        reach(store, "fetch", url, ref or "HEAD", flags=("--quiet", "--depth=1", "--no-tags"), env=env, watch=watch)
        commit = git.run(store, "rev-parse", "--verify", "FETCH_HEAD^{commit}", env=env).decode().strip()
        yield Snapshot(address(url), commit, _entries(store, commit, env), store, env)


@contextmanager
def empty_store(env: Env) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="toolcrib-", ignore_cleanup_errors=True) as folder:
        git.run(Path(folder), "init", "--quiet", "--bare", "--template=", env=env)
        yield Path(folder)


def reach(
    store: Path, command: str, url: str, *refs: str, flags: Iterable[str], env: Env, watch: git.Watch = lambda: None
) -> bytes:
    """Run a git command that talks to another repository."""
    words = (*flags, "--end-of-options", _reachable(url), *refs)
    try:
        return git.run(store, command, *words, env=env, timeout=NETWORK_SECONDS, watch=watch)
    except git.GitError as error:
        said = error.problems[0]
        raise CribError(Problem(f"{address(url)}: {said.message.replace(url, address(url))}", fix=said.fix)) from None


def _reachable(url: str) -> str:
    if not url or url.startswith("-") or not url.isprintable():
        raise CribError(f"{url!r} is not the URL or the path of a git repository")
    return url if _REMOTE.match(url) else os.path.abspath(os.path.expanduser(url))


def _entries(store: Path, commit: str, env: Env) -> dict[str, Entry]:
    records = git.run(store, "ls-tree", "-r", "-l", "-z", commit, env=env).split(b"\0")[:-1]
    entries = {}
    for record in records:
        facts, _, path = record.decode(errors="surrogateescape").partition("\t")
        mode, _, name, size = facts.split()
        entries[path] = Entry(mode, name, int(size) if size.isdecimal() else 0)
    return entries


def _size(store: Path) -> int:
    total = 0
    for path in store.glob("objects/*/*"):
        with suppress(OSError):  # Git renames files as it goes.
            total += path.stat().st_size
    return total
