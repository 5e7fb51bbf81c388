import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.scripted import Fail, Say, call
from toolcrib.chat import compaction
from toolcrib.chat.chatfile import Entry
from toolcrib.chat.prompt import assemble
from toolcrib.chat.repl.assistant import Compacted
from toolcrib.models import Call
from toolcrib.spec import CribError

TOO_LONG = Fail(400, "This model's maximum context length is smaller than that.")

pytestmark = pytest.mark.slow


def is_for_a_summary(body):
    return "<record>" in body["messages"][-1]["content"]


def said(assistant):
    return [entry._replace(line=0) for entry in assistant.chat.transcript.entries]


@pytest.fixture
def talked(desk, model, open_assistant):
    """An assistant that has read a file, failed to read another, and answered."""
    desk.write({"a.py": "A = 1\n" * 200})
    model.will(call("fs_cat", path="a.py"), call("fs_cat", path="gone.py"), "A is 1.")
    list((assistant := open_assistant()).turn("@fetch_url What is A?"))
    return assistant


def test_the_summary_is_written_from_all_that_happened_and_stays_text(talked, model):
    model.will("Intent: learn of A.\nuser: @a.py", "Yes.")
    list(talked.compact("asked", "the value of A"))
    record = model.said("user")[0]
    assert all(part in record for part in ("What is A?", "A = 1", "fs_cat")) and not model.offered()
    assert "the value of A" in model.said("system")[0]
    list(talked.turn("Sure?"))
    assert "user: @a.py" in model.said("user")[0] and "- a.py (fs_cat)" in model.said("user")[0]
    assert "A = 1" not in json.dumps(model.requests[-1]) and "fetch_url" in model.offered()


def test_compacting_twice_still_restores_everything_with_the_later_messages(talked, model):
    before = said(talked)
    model.will("First summary.", "Long. " * 300, "Second summary.")
    list(talked.compact("asked"))
    list(talked.turn("More"))
    later = said(talked)[-2:]
    list(talked.compact("asked"))
    assert "First summary." in model.said("user")[0] and "First summary." not in talked.saved.file.read_text()
    whole = compaction.restored(talked.chat.transcript.entries, talked.saved.archive)
    assert [entry._replace(line=0) for entry in whole] == before + later


@pytest.mark.parametrize("reply", [Fail(400), " ", Say("Half", ending="cut"), Say("Half", ending="length")])
def test_a_failed_summary_changes_nothing(talked, model, reply):
    before = talked.saved.file.read_bytes()
    model.will(reply)
    with pytest.raises(CribError):
        list(talked.compact("asked"))
    assert talked.saved.file.read_bytes() == before


def test_a_long_turn_is_compacted_by_itself_and_never_passes_the_limit(desk, model, open_assistant, monkeypatch):
    monkeypatch.setenv("TOOLCRIB_CONTEXT_TOKENS", "6000")
    desk.write({f"{n}.txt": f"line of {n}\n" * 400 for n in range(8)})
    steps = iter([*(call("fs_cat", path=f"{n}.txt") for n in range(8)), "All read."])
    model.forever = lambda body: "Summary." if is_for_a_summary(body) else next(steps)
    happened = list(open_assistant().turn("Read them all, please"))
    assert sum(isinstance(one, Compacted) for one in happened) >= 2 and happened[-1].message.text == "All read."
    assert max(len(json.dumps(body)) for body in model.requests) < 6000 * 4
    assert model.said("user")[0].endswith("word for word:\nRead them all, please")


def test_a_refusal_for_length_is_met_by_compacting_in_parts(model, open_assistant):
    assistant = open_assistant()
    model.forever = "word " * 2000
    for number in range(6):
        list(assistant.turn(f"Question {number}"))
    model.forever = lambda body: (
        TOO_LONG if len(json.dumps(body)) > 20_000 else "Summary." if is_for_a_summary(body) else "Here you are."
    )
    assert list(assistant.turn("One more"))[-1].message.text == "Here you are."
    records = "".join(body["messages"][-1]["content"] for body in model.requests if is_for_a_summary(body))
    assert all(f"Question {number}" in records for number in range(6)) and model.said("user")[-1] == "One more"


def test_what_an_included_file_set_up_outlasts_a_summary(desk, model, open_assistant):
    desk.write({"role.prompt": "@fetch_url @compatible:other Hello\nsystem: Write in French.\nuser: Begin."})
    model.forever = lambda body: "Summary." if is_for_a_summary(body) else "word " * 500
    assistant = open_assistant()
    for message in ("@@role.prompt", "Two", "Three"):
        list(assistant.turn(message))
    list(assistant.compact("asked"))
    list(assistant.turn("Four"))
    assert "Summary." in model.said("user")[0] and "Write in French." in model.said("user")[0]
    assert "fetch_url" in model.offered() and model.requests[-1]["model"] == "other"


def test_one_message_that_is_too_long_is_refused_whole_and_the_next_goes_through(desk, model, open_assistant):
    desk.write({"big.log": "line\n" * 20_000})
    model.forever = lambda body: TOO_LONG if len(json.dumps(body)) > 60_000 else "Fine."
    with pytest.raises(CribError, match="context length"):
        list((assistant := open_assistant()).turn("Read @big.log"))
    assert list(assistant.turn("Never mind"))[-1].message.text == "Fine."


STEP = st.tuples(st.booleans(), st.integers(0, 3), st.booleans())


@given(st.lists(STEP, max_size=12), st.integers(0, 60))
def test_no_cut_parts_a_call_from_its_result(steps, budget):
    entries = []
    for after_user, calls, with_text in steps:
        entries += [Entry("user", "a question")] * after_user + [Entry("assistant", "words")] * with_text
        entries += [Entry("tool_call", "", call=Call("f"))] * calls + [Entry("comment", "reasoning")]
        entries += [Entry("tool_result", "a result")] * calls
    place = compaction.cut(entries, budget)
    for part in (entries[:place], entries[place:]):
        assert assemble([(entry, [entry.text]) for entry in part], None, {}).pending == ()
