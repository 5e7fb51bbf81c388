import os
import subprocess

import pytest

from tests.support import Folder
from toolcrib.chat.conversation import Options
from toolcrib.chat.repl import saved
from toolcrib.chat.repl.assistant import Assistant
from toolcrib.crib import Crib


class Project(Folder):
    """A git repository to work in."""

    def __init__(self, root):
        super().__init__(root, root)
        self.git("init", "-qb", "main")

    def git(self, *words):
        who = "-c", "user.name=Test", "-c", "user.email=test@example.com"
        subprocess.run(["git", *who, *words], cwd=self.root, check=True, capture_output=True)

    def commit(self, files, subject="Start"):
        self.write(files).git("add", ".")
        self.git("commit", "-qm", subject)
        return self


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def open_assistant(desk, model):
    """An assistant with no screen, in the desk's working folder, going on with its last conversation if it has one."""

    def opened(folder=desk.work, find=False):
        kept = saved.last(folder, os.environ) or saved.new(folder, os.environ)
        return Assistant(Crib(desk.crib.root), desk.caller(folder=folder), Options(), kept, system="", find=find)

    return opened


@pytest.fixture
def type_in(desk, model):
    """Pipe lines to `toolcrib chat`, and get what it printed."""

    def typed(*lines, words=(), **options):
        done = desk.crib.toolcrib("chat", *words, input="".join(f"{line}\n" for line in lines), **options)
        assert done.returncode == 0 and not done.stderr, done.stderr
        return done.stdout

    return typed
