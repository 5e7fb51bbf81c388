"""`ask` and `chat`, as real processes."""

import json
import os
import signal
import subprocess

import pexpect
import pytest

from tests.scripted import Fail, Say, call
from tests.support import eventually

pytestmark = pytest.mark.slow


@pytest.fixture(params=["compatible", "openai", "anthropic"])
def provider(request, model, monkeypatch, warm):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.origin)
    monkeypatch.setenv("TOOLCRIB_MODEL", f"{request.param}:scripted")


def start(desk, *words):
    argv = ["toolcrib", "-C", desk.crib.root, *words]
    return subprocess.Popen(argv, cwd=desk.work, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True)


def test_ask_offers_the_crib_and_takes_piped_text(desk, model):
    desk.write({"note": "mine"})
    model.will(Say("Adding.", (("add", {"a": 1, "b": 2}),)), "Three.")
    done = desk.crib.toolcrib("ask", "--system", "Be @how.", "--set", "how=brief", "Read @note", input="@note\n")
    assert (done.returncode, done.stdout, done.stderr) == (0, "Adding.\nThree.\n", '> add {"a": 1, "b": 2}\n')
    assert (model.said("system"), model.said("user")) == (["Be brief."], ["Read mine\n\n@note"])
    assert model.offered() == ["add", "touch"]


def test_ask_starts_a_file_that_chat_goes_on_with(desk, model, warm):
    desk.build({"agents/clerk/index.yaml": "name: Clerk\ninstructions: File it.", "agents/clerk/tools.txt": "touch"})
    model.will(call("touch", name="x"), "Nobody to ask.", call("touch", name="x"), "Done.")
    assert "toolcrib trust" in desk.crib.toolcrib("ask", "--agent", "clerk", "--file", "a.chat", "go").stderr
    desk.file.write_text(desk.file.read_text() + "user: again")
    assert desk.crib.toolcrib("chat", "a.chat", "--trust", "touch").stdout == "Done.\n"
    assert model.said("system") == ["File it."] and (desk.work / "x").read_text() == "x\n"


def test_no_failure_loses_a_saved_message(desk, model, provider):
    desk.write({"a.chat": "user: @add go\n"})
    model.will(call("add", a=1, b=2), *[Fail(429)] * 3, Say("Cut", ending="cut"), Say("Hung", ending="hang"), "Three.")
    for cause in ("answered 429", "broke off"):
        done = desk.crib.toolcrib("chat", "a.chat")
        assert done.returncode == 1 and cause in done.stderr and "Traceback" not in done.stderr
    with start(desk, "chat", "a.chat") as process:
        assert process.stdout.read(4) == b"Hung"
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130 and model.abandoned.wait(20)
    assert desk.crib.toolcrib("chat", "a.chat").stdout == "Three.\n"
    assert desk.roles() == ["user", "tool_call", "tool_result", "error", "error", "error", "assistant"]
    assert model.requests[-1] == model.requests[1]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_ends_a_running_tool(desk, model, how):
    desk.write({"a.chat": "u: @sh\ntc: sh\necho $$ > pid; exec sleep 100\ntc: sh\ntouch later"})
    with start(desk, "chat", "a.chat", "--trust", "*") as process:
        pid = int(eventually(lambda: (desk.work / "pid").exists() and (desk.work / "pid").read_text()))
        process.send_signal(how)
        assert process.wait() == 130
    assert desk.roles()[-2:] == ["tool_result"] * 2 and not (desk.work / "later").exists()
    with pytest.raises(ProcessLookupError):
        eventually(lambda: os.kill(pid, 0))


def test_on_a_terminal_the_person_is_asked_and_escape_sequences_are_defused(desk, model):
    model.will(call("touch", name="x"), "\x1b]0;owned\x07Done.")
    child = pexpect.spawn("toolcrib", ["-C", str(desk.crib.root), "ask", "go"], cwd=desk.work, timeout=120)
    child.expect("Allow")
    child.sendline("y")
    assert rb"\x1b]0;owned\x07Done." in child.read() and child.wait() == 0 and (desk.work / "x").exists()


def test_a_crib_too_large_to_offer_is_searched(desk, model):
    desk.build({"tools.txt": "".join(f"add_{n} = add b={n}\n" for n in range(130))})
    model.will(call("call_tool", name="add_7", arguments={"a": 1}), "Eight.")
    assert desk.crib.toolcrib("ask", "go").stdout == "Eight.\n"
    assert (model.offered(), model.results()) == (["find_tools", "call_tool"], ["8"])


def test_events_as_json(desk, model):
    model.will(call("add", a=1, b=2), "Three.")
    events = [json.loads(line) for line in desk.crib.toolcrib("ask", "--json", "go").stdout.splitlines()]
    assert [event["event"] for event in events] == ["reply", "call", "result", "text", "reply"]
    assert events[2] == {"event": "result", "name": "add", "text": "3", "outcome": "ok"}


def test_only_a_chat_file_is_added_to(desk, model):
    desk.write({"db.yaml": "user: admin\n"})
    for words in (["chat", "db.yaml"], ["ask", "-f", "db.yaml", "Hello"]):
        assert "must end in .chat" in desk.crib.toolcrib(*words).stderr
    assert (desk.work / "db.yaml").read_text() == "user: admin\n" and not model.requests


def test_ask_can_put_the_cribs_tools_behind_two(desk, model):
    model.will(call("call_tool", name="add", arguments={"a": 1, "b": 2}), "Three.")
    assert desk.crib.toolcrib("ask", "--find", "Add").stdout == "Three.\n"
    assert (model.offered(), model.results()) == (["find_tools", "call_tool"], ["3"])
