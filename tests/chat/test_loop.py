import json
import threading

import pytest

from tests.scripted import SIGNATURE, Fail, Say, call
from tests.support import eventually
from toolcrib.chat.conversation import Options
from toolcrib.chat.events import Called, Returned, final_text
from toolcrib.models import Delta, Reply
from toolcrib.models.client import Cancelled
from toolcrib.runtime.caller import Cancel
from toolcrib.spec import CribError

MEET = '''
    # @meta read-only
    # @meta timeout 20
    import os, time
    def run(me: str, other: str) -> str:
        """Wait for another call."""
        open(me, "w").close()
        while not os.path.exists(other):
            time.sleep(0.01)
        return me
'''


def test_a_turn_with_a_call(desk, model):
    model.will(Say("Adding.", (("add", {"a": "1", "b": 2}),)), "Three.")
    events = desk.run("user: @add What is 1 + 2?")
    assert [type(event) for event in events] == [Delta, Reply, Called, Returned, Delta, Reply]
    assert (model.offered(), model.said("user"), model.said("assistant"), model.results()) == (
        ["add"],
        ["What is 1 + 2?"],
        ["Adding."],
        ["3"],
    )
    assert desk.file.read_text() == (
        'user: @add What is 1 + 2?\nassistant:\nAdding.\n\ntool_call: add {"a": "1", "b": 2}\n'
        "tool_result:\n3\n\nassistant:\nThree.\n\n"
    )


def test_mistakes_go_back_to_the_model(desk, model):
    mistakes = ("add", '{"a": 1,'), ("add", {"a": 1}), ("ad", {}), ("touch", {"name": "x"})
    model.will(Say("", mistakes), "Sorry.")
    assert final_text(desk.run("u: @add go", trust=("*",))) == "Sorry."
    errors = [json.loads(result)["error"] for result in model.results()]
    assert "not valid JSON" in errors[0] and '"b" is a required' in errors[1] and "Did you mean add?" in errors[2]
    assert "no tool 'touch' in this conversation" in errors[3] and not (desk.work / "x").exists()


def test_a_refusal_goes_back_to_the_model(desk, model):
    model.will(call("touch", name="x"), "Very well.")
    desk.run("u: @touch go")
    assert "refused" in model.results()[0] and not (desk.work / "x").exists()


def test_read_only_calls_run_side_by_side_and_answer_in_order(desk, model):
    desk.build({"tools/meet.py": MEET})
    model.will(Say("", (("meet", {"me": "a", "other": "b"}), ("meet", {"me": "b", "other": "a"}))), "Met.")
    desk.run("u: @meet go")
    assert model.results() == ["a", "b"]


def test_questions_of_calls_side_by_side_are_asked_on_the_readers_thread(desk, model):
    (desk.work.parent / "outside").write_text("far")
    model.will(Say("", (("fs_cat", {"path": "../outside"}),) * 2), "Read.")
    threads = []
    desk.run("u: @fs_cat go", ask=lambda question: threads.append(threading.current_thread()) or "yes")
    assert threads == [threading.current_thread()] * 2 and model.results() == ["far", "far"]


def test_the_same_call_over_and_over_is_stopped(desk, model):
    model.forever = call("add", a=1, b=1)
    with pytest.raises(CribError, match="same call 3 times"):
        desk.run("u: @add go")
    assert len(model.requests) == 3


def test_the_step_limit(desk, model, monkeypatch):
    monkeypatch.setenv("TOOLCRIB_MAX_STEPS", "2")
    model.forever = lambda request: call("add", a=len(request["messages"]), b=1)
    with pytest.raises(CribError, match="limit of 2 steps"):
        desk.run("u: @add go")
    assert desk.roles() == ["user", *["tool_call", "tool_result"] * 2]


def test_a_call_typed_by_hand_runs(desk, model):
    model.will("Yes.")
    desk.run("u: @add\ntc: add {a: 1, b: 1}\ntc: add {'a': 2, b: 2}\ntr: two\n")
    assert model.results() == ["two", "4"]


def test_more_instructions_do_not_cancel_a_typed_call(desk, model):
    model.will("Two.")
    list(desk.open("u: @add\ntc: add {a: 1, b: 1}").send("", system=["Be brief."]))
    assert (model.said("system"), model.results()) == (["Be brief."], ["2"])


def test_a_call_that_the_user_has_talked_past_does_not_run(desk, model):
    model.will("Fine.")
    desk.run("u: @touch\ntc: touch {name: 'x'}\nu: never mind", trust=("*",))
    assert "no result" in model.results()[0] and not (desk.work / "x").exists()


def test_after_a_failure_the_file_goes_on_with_its_reasoning(desk, model):
    model.will(Say("", (("add", {"a": 1, "b": 2}),), thinking="Ask me@home."), Fail(400, "not now"), "Three.")
    with pytest.raises(CribError, match="not now"):
        desk.run("u: @add go")
    assert final_text(desk.run()) == "Three."
    assert model.requests[2] == model.requests[1] and SIGNATURE in json.dumps(model.requests[2])


def test_half_a_reply_is_kept_but_not_sent(desk, model):
    model.will(Say("Half of", ending="cut"), "Whole.")
    with pytest.raises(CribError, match="broke off"):
        desk.run("u: go")
    desk.run()
    assert "The reply so far:\nHalf of" in desk.file.read_text()
    assert model.requests[1] == model.requests[0]


def test_a_reply_that_hit_the_token_limit_is_saved_and_fails(desk, model):
    model.will(Say("Once upon", ending="length"))
    with pytest.raises(CribError, match="token limit"):
        desk.run("u: go")
    assert desk.roles() == ["user", "assistant"]


def test_cancelling_ends_running_calls_and_those_still_to_come(desk, model):
    desk.build({"tools/meet.py": MEET})
    waits = [("meet", {"me": name, "other": "never"}) for name in "ab"]
    model.will(Say("", (*waits, ("touch", {"name": "x"}))), "Next.")
    cancel = Cancel()
    threading.Thread(target=lambda: eventually((desk.work / "b").exists) and cancel.set()).start()
    with pytest.raises(Cancelled):
        desk.run("u: @meet @touch go", cancel=cancel, trust=("*",))
    desk.run(trust=("*",))
    assert len(model.results()) == 3 and not (desk.work / "x").exists()


def test_closing_the_events_stops_the_turn(desk, model):
    model.will(Say("One two", ending="hang"))
    events = desk.open("u: go").run()
    assert next(events) == Delta("One")
    events.close()
    assert model.abandoned.wait(20) and desk.roles() == ["user", "error"]


def test_an_image_in_a_result_is_still_there_when_the_file_is_read_again(desk, model):
    draw = 'def run() -> bytes:\n    """Draw."""\n    return b"\\x89PNG\\r\\n\\x1a\\n" + bytes(20)\n'
    desk.build({"tools/draw.py": draw})
    model.will(call("draw"), "Drawn.", "Still.")
    desk.run("u: @draw go")
    list(desk.open().send("And now?"))
    assert all("data:image/png;base64,iVBOR" in json.dumps(request) for request in model.requests[1:])


def test_a_message_that_cannot_be_expanded_is_not_saved(desk, model):
    with pytest.raises(CribError, match="@missing"):
        list(desk.open("s: hi\n").send("see @missing"))
    assert desk.file.read_text() == "s: hi\n"


def test_prepare_has_the_last_word_on_the_tools(desk, model):
    model.will(call("touch", name="x"), "Oh.")
    narrow = Options(prepare=lambda prompt: prompt._replace(tools={"add": prompt.tools["add"]}))
    desk.run("u: @add @touch go", narrow, trust=("*",))
    assert model.offered() == ["add"] and not (desk.work / "x").exists()


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("hello", "a.chat: there is nothing to answer"),
        ("u: hi\na: hello\nuser:\n", "nothing to answer"),
        ("u: hi\n\ntr: 3", "a.chat:3: this tool_result has no tool_call"),
    ],
)
def test_files_that_cannot_run(desk, source, error):
    with pytest.raises(CribError, match=error):
        desk.run(source)


def test_a_message_that_only_names_a_tool_still_ends_an_unfinished_call(desk, model):
    model.will("Hello.")
    list(desk.open('u: @touch Go\ntc: touch {"name": "ran"}\n', trust=("*",)).send("@add"))
    assert not (desk.work / "ran").exists() and "may not have run" in model.results()[0]
