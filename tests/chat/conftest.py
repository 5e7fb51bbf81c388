import os

import pytest

from tests.scripted import Scripted
from tests.support import Folder
from toolcrib.chat.conversation import Conversation, Options
from toolcrib.chat.transcript import Transcript
from toolcrib.crib import Crib
from toolcrib.crib.build import build
from toolcrib.runtime.caller import Caller

TOOLS = {
    "tools/add.py": '''
        # @meta read-only
        def run(a: int, b: int) -> int:
            """Add two numbers."""
            return a + b
    ''',
    "tools/touch.sh": """
        # @describe Add a line to a file.
        # @meta confirm
        # @option --name! The file
        echo x >> "$argc_name"; echo touched
    """,
}


@pytest.fixture
def model(monkeypatch):
    """The default model."""
    with Scripted() as scripted:
        for name, value in scripted.env.items():
            monkeypatch.setenv(name, value)
        yield scripted


class Desk:
    """A built crib, a working folder, and a person who gives one answer to every question."""

    def __init__(self, crib):
        self.crib, self.work, self.file = crib, crib.work, crib.work / "a.chat"
        self.answer, self.questions = "no", []
        self.build(TOOLS)

    def build(self, files):
        plan = build(self.crib.write(files).root, os.environ)
        assert not plan.failed, plan.problems

    def write(self, files):
        Folder(self.work, self.work).write(files)

    def caller(self, **more):
        return Caller("test", self.work, ask=self._ask)._replace(**more)

    def open(self, source=None, options=None, **caller):
        if source is not None:
            self.write({"a.chat": source})
        return Conversation(Crib(self.crib.root), self.caller(**caller), Transcript(self.file), options or Options())

    def run(self, source=None, options=None, **caller):
        return list(self.open(source, options, **caller).run())

    def expand(self, template, options=None, **caller):
        """The text that a user's message becomes."""
        return self.open(f"user: {template}", options, **caller).prompt().messages[-1].text

    def roles(self):
        return [entry.role for entry in Transcript(self.file).entries]

    def _ask(self, question):
        self.questions.append(question)
        return self.answer


@pytest.fixture
def desk(crib):
    return Desk(crib)
