"""The stock's tools for this machine, called through the real call path, with a scripted person to ask."""

import json
import os
import sys

import pytest

from toolcrib.crib import Crib
from toolcrib.crib.build import build
from toolcrib.runtime.call import call
from toolcrib.runtime.caller import Caller
from toolcrib.system.files import STOCK

# For the property tests, which call the helpers directly.
sys.path.append(str(STOCK / "tools"))


class Stock:
    def __init__(self, crib, work):
        self.crib, self.work = crib, work
        self.questions, self.edits = [], []
        self.answer = lambda question: "yes"
        self.variables = {}

    def write(self, files):
        for name, content in files.items():
            (self.work / name).parent.mkdir(parents=True, exist_ok=True)
            (self.work / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.work / name).read_bytes().decode()

    def __call__(self, tool, **arguments):
        result = self._result(tool, arguments)
        assert result.ok, result.text
        return result.text

    def failure(self, tool, **arguments):
        result = self._result(tool, arguments)
        assert not result.ok, result.text
        return json.loads(result.text)

    def error(self, tool, **arguments):
        return self.failure(tool, **arguments)["error"]

    def while_deciding(self, action):
        """Something happens between the question and the person's yes."""
        self.answer = lambda question: (action(), "yes")[1]

    def _result(self, tool, arguments):
        def ask(question):
            self.questions.append(question)
            return self.answer(question)

        def note(request):
            self.edits.append(os.path.relpath(request["path"], self.work))
            return {}

        caller = Caller("test", self.work, ask=ask, for_model=False, serves={"edit": note}, variables=self.variables)
        return call(self.crib, self.crib.tool(tool), arguments, caller)


@pytest.fixture(scope="session")
def stock_crib(tmp_path_factory):
    root = tmp_path_factory.mktemp("crib")
    names = [path.stem for glob in ("fs_*.py", "execute_*.py", "todo_list.py") for path in (STOCK / "tools").glob(glob)]
    (root / "tools.txt").write_text("\n".join(names))
    (root / "agents.txt").write_text("coder\njson-viewer\nsql\n")
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path_factory.mktemp("home")), "TOOLCRIB_HOST": "0"}
    build(root, env)
    return Crib(root)


@pytest.fixture
def stock(stock_crib, tmp_path):
    (tmp_path / "work").mkdir(exist_ok=True)
    yield Stock(stock_crib, (tmp_path / "work").resolve())
    (stock_crib.root / ".env").unlink(missing_ok=True)
