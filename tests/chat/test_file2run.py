from functools import partial

import pytest

from tests.scripted import call
from toolcrib.chat.file2run import file2run
from toolcrib.crib import Crib
from toolcrib.spec import CribError


@pytest.fixture
def run(desk):
    return partial(file2run, Crib(desk.crib.root), desk.caller())


def test_messages_in_and_text_out(run, model):
    model.will("Hello there.")
    history = [{"role": "user", "content": "@add is text"}, {"role": "assistant", "content": "Yes."}]
    assert run(messages=history, user="Greet @who", variables={"who": "@you"}) == "Hello there."
    assert model.said("user") == ["@add is text", "Greet @you"]


def test_a_stream_of_text(run, model):
    model.will("Hello there.")
    assert list(run(user="hi", stream=True)) == ["Hello", " there."]


def test_json_out(run, model):
    model.will('{"n": 1}', "Not so.")
    assert run(user="hi", response="json") == {"n": 1}
    assert model.requests[0]["response_format"] == {"type": "json_object"}
    with pytest.raises(CribError, match="is not JSON: Not so"):
        run(user="hi", response="json")


def test_messages_out_can_go_back_in(run, model):
    model.will(call("add", a=1, b=2), "Three.", "Yes.")
    new = run(user="@add go", response="messages")
    assert [(message["role"], message["content"]) for message in new] == [
        ("assistant", ""),
        ("tool", "3"),
        ("assistant", "Three."),
    ]
    assert run(messages=new, user="Sure?") == "Yes." and model.results() == ["3"]


def test_a_file_is_changed_only_when_asked(run, desk, model):
    desk.write({"a.chat": "u: hi\n"})
    model.forever = "Hello."
    assert run("a.chat") == "Hello." and desk.file.read_text() == "u: hi\n"
    assert run("a.chat", save=True) == "Hello." and desk.file.read_text() == "u: hi\na: Hello.\n"
