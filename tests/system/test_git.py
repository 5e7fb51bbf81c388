import os

import pytest

from tests.repositories import Repository
from tests.support import run
from toolcrib.system import git

pytestmark = pytest.mark.needs("git")


@pytest.fixture
def mark(tmp_path):
    """A program, and the file that shows that it was run."""
    program = tmp_path / "program"
    program.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    program.chmod(0o755)
    return program, tmp_path / "ran"


def touched(repository):
    """Git has to read a file whose time has changed, and whose size has not."""
    repository.write({"a.txt": "two\n"})
    os.utime(repository.root / "a.txt", (1, 1))


@pytest.mark.parametrize(
    ("setting", "command"),
    [
        ("core.fsmonitor", "status"),
        ("filter.a=b.clean", "status"),
        ("filter.a=b.process", "status"),
        ("filter.a=b.clean", "diff"),
        ("diff.external", "diff"),
        ("diff.mine.textconv", "show"),
    ],
)
def test_a_program_that_plain_git_runs_is_not_run(tmp_path, mark, setting, command):
    program, ran = mark
    repository = Repository(tmp_path / "r", {"a.txt": "one\n", ".gitattributes": "*.txt filter=a=b diff=mine\n"})
    repository.git("config", setting, program)
    repository.git("config", "filter.a=b.required", str(setting.startswith("filter")))
    touched(repository)
    assert b"a.txt" in git.run(repository.root, command)
    assert not ran.exists()
    run(["git", "-C", repository.root, command])
    assert ran.exists()


def test_a_submodules_filter_is_not_run(tmp_path, mark):
    program, ran = mark
    inner = Repository(tmp_path / "r/inner", {"a.txt": "one\n", ".gitattributes": "*.txt filter=inner\n"})
    outer = Repository(tmp_path / "r", {".gitmodules": '[submodule "inner"]\npath = inner\nignore = none\n'})
    inner.git("config", "filter.inner.clean", program)
    touched(inner)
    git.run(outer.root, "status")
    assert not ran.exists()
    outer.git("status")
    assert ran.exists()


def test_a_signature_is_not_checked_by_the_repositorys_program(tmp_path, mark):
    program, ran = mark
    repository = Repository(tmp_path / "r", {"a.txt": "one\n"})
    head, _, message = repository.git("cat-file", "commit", "HEAD").partition("\n\n")
    signed = f"{head}\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n{message}\n"
    repository.git("update-ref", "HEAD", repository.git("hash-object", "-tcommit", "-w", "--stdin", input=signed))
    for key, value in {"gpg.program": program, "log.showSignature": "true", "format.pretty": "%G? %s"}.items():
        repository.git("config", key, value)
    assert b"Change" in git.run(repository.root, "log")
    assert not ran.exists()
    repository.git("log")
    assert ran.exists()


def test_a_missing_object_is_not_fetched(tmp_path, mark):
    program, ran = mark
    repository = Repository(tmp_path / "r", {"a.txt": "one\n"})
    for key, value in {"url": tmp_path, "promisor": "true", "uploadpack": program}.items():
        repository.git("config", f"remote.origin.{key}", value)
    with pytest.raises(git.GitError):
        git.run(repository.root, "cat-file", "-p", "1" * 40)
    assert not ran.exists()


def test_the_variables_of_a_hook_do_not_redirect_it(tmp_path, monkeypatch):
    mine, other = Repository(tmp_path / "a", {"mine": ""}), Repository(tmp_path / "b", {"other": ""})
    monkeypatch.setenv("GIT_DIR", str(other.root / ".git"))
    assert git.run(mine.root, "ls-files") == b"mine\n"


def test_endless_output_is_cut_short(tmp_path):
    repository = Repository(tmp_path / "r")
    entry = f"100644 blob {repository.git('hash-object', '-w', '--stdin', input='')}"
    for _ in range(10):
        tree = repository.git("mktree", input="".join(f"{entry}\t{number}\n" for number in range(10)))
        entry = f"040000 tree {tree}"
    with pytest.raises(git.GitError, match="more than the limit of 1 MB"):
        git.run(repository.root, "ls-tree", "-r", tree, limit=1 << 20)


def test_failures_are_worded(tmp_path):
    with pytest.raises(git.GitError, match="git log failed"):
        git.run(tmp_path, "log", env={**os.environ, "GIT_CEILING_DIRECTORIES": str(tmp_path.parent)})
    with pytest.raises(git.GitError, match="git is not installed"):
        git.run(tmp_path, "log", env={"PATH": str(tmp_path)})
