"""The commands, typed through a pipe."""

import json
import re

import pytest

from tests.scripted import call
from tests.support import run
from toolcrib.chat.repl import commands
from toolcrib.chat.repl.names import COMMANDS

pytestmark = pytest.mark.slow

SKILL = (
    "---\ndescription: Explain a file\narguments: [path]\nallowed-tools: [read]\n---\nExplain {{path}} to @nobody.\n"
)


def test_every_command_answers_and_no_mistake_ends_the_program(type_in, model):
    assert all(hasattr(commands, name) or hasattr(commands, f"{name}_") for name in COMMANDS)
    mistakes = "/hlep", "/undo it", "/model x", "/agent x", "/trust x", "/memory x", "@missing"
    model.will("A path.")
    said = type_in(*(f"/{name}" for name in COMMANDS if name != "exit"), *mistakes, "/etc/hosts is", "/exit", "unread")
    assert all(f"/{name}" in said for name in COMMANDS) and "Did you mean /help?" in said
    assert len(model.requests) == 1 and model.said("user") == ["/etc/hosts is"]


def test_model_agent_and_clear(type_in, desk, model):
    desk.build({"agents/poet/index.yaml": "name: Poet\ndescription: Rhymes\ninstructions: Speak in verse.\n"})
    model.forever = "Hello."
    type_in("one", "/model compatible:big", "/agent poet", "two", "/clear")
    assert {"fs_patch", "execute_command", "add"} <= set(model.offered(0)) and "fs_patch" not in model.offered(1)
    type_in("three", "/agent off", "four", words=["--continue"])
    assert [body["model"] for body in model.requests] == ["scripted", "big", "big", "big"]
    assert ["Speak in verse." in model.said("system", n)[0] for n in range(4)] == [False, True, True, False]
    assert model.said("user") == ["three", "four"]


def test_trust_lasts_until_leaving_and_a_trusted_edit_is_still_shown(type_in, desk, model):
    model.will(*(one for text in "abc" for one in (call("fs_write", path="f", contents=text), "Done.")))
    said = type_in("/trust fs_write", "write", "/trust off", "write") + type_in("write")
    assert (desk.work / "f").read_text() == "a" and "\n  +a\n" in said and said.count("✗ fs_write") == 2


@pytest.mark.needs("bwrap")
def test_sandbox(type_in, model):
    model.will(*[call("execute_command", command="echo ${TOOLCRIB_SANDBOX:+inside}."), "Done."] * 2)
    type_in("/trust *", "/sandbox", "run", "/sandbox", "run")
    assert model.results() == ["inside.\n", ".\n"]


def test_context_adds_up(type_in, desk, model):
    desk.write({"AGENTS.md": "four" * 1000 + " @not_a_reference"})
    model.will("word " * 400)
    said = type_in("hello", "/context")
    counts = {name: int(n.replace(",", "")) for name, n in re.findall(r"^(\S.*?) +([\d,]+) +\d+%$", said, re.M)}
    assert counts.pop("Total, estimated") == sum(counts.values()) and "11 tokens in, 7 out, price unknown" in said
    assert 1000 < counts["Project instructions"] < 1020 and 500 < counts["Replies and calls"] < 520


def test_save_overwrites_nothing_and_gives_a_file_to_go_on_with(type_in, desk, model):
    model.will("Hello.", "Again.")
    assert "already exists" in type_in("Hi", "/save talk", "/save talk.chat")
    assert desk.crib.toolcrib("ask", "-f", "talk.chat", "More").stdout == "Again.\n"
    assert model.said("user") == ["Hi", "More"]


def test_continue_survives_the_loss_of_a_file_that_was_named(type_in, desk, model):
    desk.write({"a.txt": "AAA", "b.txt": "BBB"})
    model.forever = "Read."
    type_in("See @a.txt and @b.txt")
    (desk.work / "a.txt").unlink()
    assert "only as text" in type_in("Now?", words=["-c"])
    first, second = model.said("user")
    assert "AAA" not in first and "BBB" in first and second == "Now?"


def test_continue_keeps_the_variables_and_outlives_the_agent(type_in, desk, model):
    desk.build({"agents/poet/index.yaml": "name: Poet\ninstructions: Speak in verse.\n"})
    model.forever = "Hello."
    type_in("I am @who", words=["--set", "who=Mia", "--agent", "poet"])
    desk.build({"agents.txt": ""})
    type_in("Still @who", words=["-c"])
    assert model.said("user") == ["I am Mia", "Still Mia"] and "verse" not in model.said("system")[0]


def test_continue_shows_what_was_typed_and_the_answer_to_it(type_in, desk, model):
    desk.write({"a.txt": "AAA"})
    model.will(call("fs_write", path="a.txt", contents="B")._replace(thinking="Hm."), "Changed.")
    type_in("/trust *", "Change @a.txt", "/undo")
    assert "\n> Change a.txt\n\nChanged.\n" in type_in(words=["-c"])


def test_a_skill_is_used_by_name_or_by_the_model_and_narrows_one_turn(type_in, desk, model):
    desk.write({".agents/skills/explain/SKILL.md": SKILL})
    model.will("Explained.", call("use_skill", name="explain", arguments="b.py"), "Again.", "Plain.")
    said = type_in("/skills", "/explain a.py", "Explain b.py", "Thanks")
    assert "community" in said and "Explain a.py to @nobody." in model.said("user", 0)[0]
    assert [model.offered(n) for n in (0, 2)] == [["fs_ls", "fs_cat", "use_skill"]] * 2
    assert "fs_patch" in model.offered(3) and "@nobody" not in json.dumps(model.requests[3])


@pytest.mark.needs("git")
def test_install(type_in, model, project):
    project.commit({"skills/explain/SKILL.md": SKILL})
    model.will("Explained.")
    assert "Installed explain, at the level community" in type_in(f"/install explain {project.root}", "/explain a.py")
    assert "Explain a.py" in model.said("user")[0]


def test_find_puts_the_cribs_tools_behind_two(type_in, model):
    model.will(call("call_tool", name="add", arguments={"a": 1, "b": 2}), "Three.")
    type_in("Add", words=["--find"])
    assert {"find_tools", "fs_cat"} <= set(model.offered()) and "add" not in model.offered()
    assert model.results() == ["3"]


def test_nothing_of_a_strangers_crib_is_run(project, model):
    project.write({"tools.txt": "*\n", "tools/fs_cat.sh": "# @describe Read\ntouch ran\n", "a.txt": "plain"})
    model.will(call("fs_cat", path="a.txt"), "Read.")
    done = run(["toolcrib", "chat"], input="Read it\n", cwd=project.root, env={"LC_ALL": "C"})
    assert "left out" in done.stderr and model.results() == ["plain"]
    assert sorted(path.name for path in project.root.iterdir()) == [".git", "a.txt", "tools", "tools.txt"]
