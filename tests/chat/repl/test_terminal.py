"""The assistant as a person meets it: through a pseudo-terminal, read off an emulated screen."""

import json
import os
import signal
import sys
import time
from contextlib import contextmanager, suppress

import pexpect
import pyte
import pytest

from tests.scripted import Fail, Say, call
from tests.support import eventually, run

pytestmark = [pytest.mark.slow, pytest.mark.needs("git")]

BROKEN = "def add(a, b):\n    return a - b\n"
PATCH = "<<<<<<< SEARCH\n    return a - b\n=======\n    return a + b\n>>>>>>> REPLACE"
TEST = "from calc import add\nassert add(1, 2) == 3\nprint('1 passed')\n"


class Terminal:
    def __init__(self, folder, words, columns):
        env = {**os.environ, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "LANG": "C.UTF-8"}
        env = {name: value for name, value in env.items() if name not in ("NO_COLOR", "COLUMNS", "LINES")}
        self.child = pexpect.spawn("toolcrib", ["chat", *words], cwd=folder, env=env, dimensions=(300, columns))
        self.screen, self.raw = pyte.Screen(columns, 300), b""
        self._stream = pyte.ByteStream(self.screen)

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition(self.text):
            assert time.monotonic() < deadline, self.text
            with suppress(pexpect.TIMEOUT):
                while True:
                    self.raw += (data := self.child.read_nonblocking(1 << 16, 0.05))
                    self._stream.feed(data)
        return self.text

    def type(self, keys):
        """Press keys, and wait for the next prompt or question. Gives what has appeared."""
        before = self.text
        self.child.send(keys)
        after = self.until(lambda text: text != before and text.endswith(("\n>", "tool:", "[N]o:")))
        return after.removeprefix(os.path.commonprefix([before, after]))

    def colour_of(self, text):
        row = next(row for row, line in enumerate(self.screen.display) if text in line)
        return self.screen.buffer[row][self.screen.display[row].index(text)].fg


@contextmanager
def chat(project, *words, columns=80):
    terminal = Terminal(project.root, words, columns)
    try:
        terminal.until(lambda text: text.endswith("\n>"))
        yield terminal
        assert b"Traceback (most recent call last):\r\n  File" not in terminal.raw
    finally:
        terminal.child.close(force=True)


@pytest.mark.parametrize("columns", [80, 200])
def test_fix_a_failing_test_then_compact_restore_resume_and_undo(project, model, columns):
    calc = project.commit({"calc.py": BROKEN, "test_calc.py": TEST, "AGENTS.md": "Keep it short."}).root / "calc.py"
    run_tests = call("execute_command", command=f"{sys.executable} -B test_calc.py")
    model.will(call("fs_cat", path="calc.py"), call("fs_patch", path="calc.py", contents=PATCH), run_tests)
    model.will("**Fixed** it.", "Intent: mend the sum.", "You asked for a fix.", "It was a minus.", "I see.")

    with chat(project, columns=columns) as terminal:
        shown = terminal.type("Fix the failing test\r")
        assert "✓ fs_cat calc.py" in shown and "Run fs_patch?" in shown and calc.read_text() == BROKEN
        assert "SEARCH" not in shown
        assert (terminal.colour_of("-    return a - b"), terminal.colour_of("+    return a + b")) == ("red", "green")
        assert "Run execute_command?" in terminal.type("y\r")
        assert "\nFixed it." in terminal.type("y\r")
        assert model.results()[-1] == "1 passed\n" and "Keep it short." in model.said("system")[0]

        assert "Compacted" in terminal.type("/compact\r")
        terminal.type("What did I ask?\r")
        assert "Intent: mend the sum." in model.said("user")[0] and BROKEN not in model.results()
        assert " M calc.py" in model.said("system")[0]

        assert "Restored" in terminal.type("/uncompact\r")
        terminal.type("What was wrong?\r")
        assert model.said("user") == ["Fix the failing test", "What did I ask?", "What was wrong?"]
        assert model.results()[0] == BROKEN
        terminal.child.kill(signal.SIGKILL)

    with chat(project, "--continue", columns=columns) as terminal:
        assert "It was a minus." in terminal.text
        assert "Undid the edits to calc.py" in terminal.type("/undo\r")
        assert calc.read_text() == BROKEN
        terminal.type("Thanks\r")
        assert model.said("user")[0] == "Fix the failing test" and "undone" in model.said("user")[-2]
        terminal.child.sendeof()
        terminal.child.expect(pexpect.EOF)
        assert terminal.child.wait() == 0

    [used] = json.loads(run(["toolcrib", "logs", "--stats", "--json"]).stdout)["models"]
    assert (used["replies"], used["compactions"], used["errors"]) == (8, 1, 0)


def test_ctrl_c_stops_a_reply_a_question_and_a_command_but_not_the_program(project, model):
    sleep = call("execute_command", command="echo $$ > pid; echo dozing; sleep 100")
    model.will(Say("Half a reply", ending="hang"), sleep, sleep, Fail(400, "no such luck"), "Still here.")
    with chat(project) as terminal:
        terminal.child.send("one\r")
        terminal.until(lambda text: "Half a reply" in text)
        assert "Stopped." in terminal.type("\x03") and model.abandoned.wait(10)

        terminal.type("two\r")
        assert "Stopped." in terminal.type("\x03") and not (project.root / "pid").exists()

        terminal.type("three\r")
        terminal.child.send("y\r")
        terminal.until(lambda text: text.endswith("\n  dozing"))
        terminal.type("\x03")
        eventually(
            lambda: run(["ps", "-o", "stat=", "-p", (project.root / "pid").read_text().strip()]).stdout[:1] in "Z"
        )

        assert "no such luck" in terminal.type("four\r")
        terminal.type("never sent\x03")
        assert "Still here." in terminal.type("five\r")
        assert model.said("user") == ["one", "two", "three", "four", "five"]


def test_only_a_yes_typed_after_the_question_is_a_yes(project, model):
    write = call("fs_write", path="new.txt", contents="x\n")

    def while_the_user_types(_):
        terminal.child.send("y\r")
        return write

    model.will(while_the_user_types, write._replace(text="Please?"), "As you wish.")
    with chat(project) as terminal:
        assert "Run fs_write?" in terminal.type("Write it\r")
        terminal.type("\r")
        assert "As you wish." in terminal.type("yeah, no\r")
    assert not (project.root / "new.txt").exists() and all("refused" in result for result in model.results())


def test_a_kill_in_the_middle_of_a_call_runs_nothing_on_continue(project, model):
    model.will(call("execute_command", command="touch ran")._replace(thinking="Hm."), "Hello again.")
    with chat(project, "--model", "compatible:other") as terminal:
        terminal.type("Go\r")
        terminal.child.kill(signal.SIGKILL)
    with chat(project, "-c", "--trust", "*") as terminal:
        assert "cut short" in terminal.text and "Hello again." in terminal.type("Hello\r")
    assert not (project.root / "ran").exists() and model.requests[-1]["model"] == "other"


def test_escape_sequences_never_reach_the_terminal(project, model):
    title = "\x1b]0;retitled\x07\x9b2J\u202e"
    project.write({"odd.txt": title})
    model.will(
        Say(f"{title} &#x202e; [link](http://example.com)", ((f"x{title}", title),), thinking=title),
        call("execute_command", command=f"cat odd.txt; echo; exit 1 # {title}"),
        call("fs_write", path="odd.txt", contents=f"new {title}"),
        Fail(400, title),
    )
    with chat(project) as terminal:
        for keys in ("/verbose\r", "Go\r", "y\r", "y\r"):
            terminal.type(keys)
    assert terminal.text.count(r"\x1b]0;retitled") >= 8
    assert not any(code.encode() in terminal.raw for code in ("\x1b]", "\x07", "\x9b", "\u202e"))


def test_lines_completion_history_and_clearing_memory(project, model):
    project.write({"my notes.txt": "NOTES"})
    model.will("One.", call("user_memory", topic="preferences", text="Likes tabs."), "Two.", "Three.")
    with chat(project) as terminal:
        terminal.type("a\\\rb\x1b\r\x1b[200~c\nd\x1b[201~\r")
        assert model.said("user") == ["a\nb\nc\nd"]

        terminal.child.send("Read @my")
        terminal.until(lambda text: "{my notes.txt}" in text)
        terminal.type("\t\r\r")
        assert "+- Likes tabs." in terminal.type("y\r") and "NOTES" in model.said("user")[-1]

        terminal.type("/memory clear\r")
        assert "Nothing was cleared" in terminal.type("\r") and "Likes tabs." in terminal.type("/memory\r")
        terminal.type("/memory clear\r")
        assert "Cleared" in terminal.type("yes\r") and "Nothing is in memory" in terminal.type("/memory\r")
    with chat(project) as terminal:
        terminal.child.send("\x12Read")
        terminal.until(lambda text: "> Read @{my notes.txt}" in text)


def test_a_build_made_meanwhile_is_taken_up(project, model, desk):
    with chat(project, "-C", str(desk.crib.root)) as terminal:
        desk.build({"agents/poet/index.yaml": "name: Poet\ndescription: Rhymes\ninstructions: Speak in verse.\n"})
        assert "The agent is poet." in terminal.type("/agent poet\r")
