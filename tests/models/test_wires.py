"""Each wire format, through its SDK, against a server on loopback."""

import json
import os
from pathlib import Path

import pytest

from tests.scripted import INPUT_TOKENS, OUTPUT_TOKENS, SIGNATURE, Fail, Say, Scripted
from toolcrib.models import Call, Delta, Message, Request, Thought, Usage
from toolcrib.models.client import Cancelled, Models
from toolcrib.models.encoding import Encoder
from toolcrib.models.wires import completions, responses
from toolcrib.spec import Attachment, CribError, Meta, Tool, object_schema

pytestmark = pytest.mark.slow  # Whichever runs first loads the SDKs.

KEY = "sk-a-key-for-tests"
ADD = Tool("add", "Add.", object_schema({"a": {"type": "integer"}}, ["a"]), Meta(), "python", Path("add.py"))
HELLO = Message("user", ("hello",))
PNG = Attachment("image/png", b"\x89PNG")


@pytest.fixture
def server():
    with Scripted() as scripted:
        yield scripted


@pytest.fixture(params=["compatible:m", "openai:m", "anthropic:m"])
def model(request):
    return request.param


@pytest.fixture
def models(server):
    addresses = {"OPENAI_BASE_URL": server.url, "ANTHROPIC_BASE_URL": server.origin}
    return Models({**os.environ, **addresses, "OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY})


def finish(reading):
    try:
        while True:
            next(reading)
    except StopIteration as end:
        return end.value


def test_a_reply_streams_and_then_comes_whole(server, models, model):
    server.will(Say("Let me add, café.", (("add", {"a": 1}), ("add", {"a": 2})), thinking="Two sums."))
    *pieces, reply = models.stream(Request(model, [HELLO], [ADD]))
    assert [piece.text for piece in pieces if isinstance(piece, Delta)] == ["Let", " me", " add,", " café."]
    assert "".join(piece.text for piece in pieces if isinstance(piece, Thought)) == "Two sums."
    assert reply.message.text == "Let me add, café."
    assert reply.message.calls == (Call("add", '{"a": 1}'), Call("add", '{"a": 2}'))
    assert reply.usage == Usage(INPUT_TOKENS, OUTPUT_TOKENS)
    assert server.offered() == ["add"]
    assert KEY in str(server.headers[0])
    assert server.headers[0]["Content-Type"] == "application/json"


def test_reasoning_goes_back_to_the_model_that_made_it_and_to_no_other(server, models, model):
    server.will(Say("", (("add", {"a": 1}),), thinking="A sum."), "One.", "One.")
    *_, reply = models.stream(Request(model, [HELLO], [ADD]))
    history = [HELLO, reply.message, Message("tool", ("1",))]
    list(models.stream(Request(model, history, [ADD])))
    list(models.stream(Request(f"{model}2", history, [ADD])))
    same, other = map(json.dumps, server.requests[1:])
    assert SIGNATURE in same and '"A sum."' in same
    assert SIGNATURE not in other


def test_a_429_is_tried_again(server, models, model):
    server.will(Fail(429), Fail(529), "At last.")
    assert list(models.stream(Request(model, [HELLO])))[-1].message.text == "At last."


def test_a_429_that_lasts_is_an_error(server, models, model):
    server.forever = Fail(429, "slow down")
    with pytest.raises(CribError, match=r"answered 429: slow down\n  Wait and try again"):
        list(models.stream(Request(model, [HELLO])))


def test_an_error_never_repeats_the_key(server, models, model):
    server.will(Fail(401, f"{KEY} is wrong"))
    with pytest.raises(CribError, match=r"401: \[key\] is wrong\n  .*toolcrib login"):
        list(models.stream(Request(model, [HELLO])))


def test_a_cut_stream_is_an_error(server, models, model):
    server.will(Say("Half a", (("add", {"a": 1}),), ending="cut"))
    with pytest.raises(CribError, match="broke off"):
        list(models.stream(Request(model, [HELLO])))


def test_calls_of_a_reply_that_hit_the_token_limit_are_dropped(server, models, model):
    server.will(Say("So", (("add", '{"a": 1'),), ending="length"))
    *_, reply = models.stream(Request(model, [HELLO]))
    assert (reply.message.text, reply.message.calls, reply.stopped) == ("So", (), "it reached the token limit")


@pytest.mark.parametrize("resident", [False, True])
def test_cancelling_hangs_up_on_a_silent_server(server, models, model, resident):
    if resident:
        del models.env["TOOLCRIB_HOST"]
    server.will(Say("Thinking", ending="hang"))
    with pytest.raises(Cancelled):
        list(models.stream(Request(model, [HELLO]), server.stalled.is_set))
    assert server.abandoned.wait(20)


def test_a_server_that_is_down_is_named():
    with Scripted() as gone:
        models = Models({**os.environ, **gone.env})
    with pytest.raises(CribError, match=r"the connection to compatible at http://127\.0\.0\.1:\d+/v1 failed"):
        list(models.stream(Request("compatible:m", [HELLO])))


HISTORY = [
    Message("system", ("Be brief.",)),
    Message("user", ("See ", PNG)),
    Message("assistant", ("Looking.",), (Call("add", '{"a": 1}'), Call("no such.tool", "{oops"))),
    Message("tool", ("drawn", PNG)),
    Message("tool", ("bad",)),
    Message("system", ("Be kind.",)),
]
PNG_URL = "data:image/png;base64,iVBORw=="


def body_of(request):
    return json.loads(Encoder().encode(request))


@pytest.mark.parametrize("model", ["groq:m", "openai:m", "anthropic:m"])
def test_a_body_does_not_depend_on_those_before_it(model):
    said, encoder = Message("assistant", ("Hm.",)), Encoder()
    first = [*HISTORY, *HISTORY[2:5]]
    for messages in (HISTORY, first, first, [*first, HELLO], [*first, HELLO, said, HELLO], [said, HELLO], HISTORY[:1]):
        assert json.loads(encoder.encode(request := Request(model, messages))) == body_of(request)


def test_warming_up_sends_nothing():
    with Scripted() as server:
        Models({**os.environ, **server.env}).warm_up("compatible:m")
    assert not server.headers


def test_anthropic_is_given_a_users_turn_to_start_from():
    turns = body_of(Request("anthropic:m", [Message("assistant", ("Hm.",)), HELLO]))["messages"]
    assert [turn["role"] for turn in turns] == ["user", "assistant", "user"]


def test_the_history_as_chat_completions():
    image = {"type": "image_url", "image_url": {"url": PNG_URL}}
    calls = [
        {"id": "call00001", "type": "function", "function": {"name": "add", "arguments": '{"a": 1}'}},
        {"id": "call00002", "type": "function", "function": {"name": "no_such_tool", "arguments": "{}"}},
    ]
    assert body_of(Request("groq:m", HISTORY))["messages"] == [
        {"role": "system", "content": "Be brief.\n\nBe kind."},
        {"role": "user", "content": [{"type": "text", "text": "See "}, image]},
        {"role": "assistant", "content": "Looking.", "tool_calls": calls},
        {"role": "tool", "tool_call_id": "call00001", "content": "drawn"},
        {"role": "tool", "tool_call_id": "call00002", "content": "bad"},
        {"role": "user", "content": [{"type": "text", "text": "The images of those results:"}, image]},
    ]


def test_the_history_as_responses():
    image = {"type": "input_image", "image_url": PNG_URL, "detail": "auto"}
    drawn = [{"type": "input_text", "text": "drawn"}, image]
    body = body_of(Request("openai:m", HISTORY, fields={"reasoning_effort": "low", "max_tokens": 9}))
    assert body["input"] == [
        {"role": "system", "content": "Be brief.\n\nBe kind."},
        {"role": "user", "content": [{"type": "input_text", "text": "See "}, image]},
        {"role": "assistant", "content": "Looking."},
        {"type": "function_call", "call_id": "call00001", "name": "add", "arguments": '{"a": 1}'},
        {"type": "function_call", "call_id": "call00002", "name": "no_such_tool", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "call00001", "output": drawn},
        {"type": "function_call_output", "call_id": "call00002", "output": "bad"},
    ]
    assert (body["store"], body["reasoning"], body["max_output_tokens"]) == (False, {"effort": "low"}, 9)


def test_the_history_as_anthropic_messages():
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "iVBORw=="}}
    body = body_of(Request("anthropic:m", HISTORY))
    assert body["system"] == "Be brief.\n\nBe kind."
    assert [turn["role"] for turn in body["messages"]] == ["user", "assistant", "user"]
    assert [turn["content"] for turn in body["messages"]] == [
        [{"type": "text", "text": "See "}, image],
        [
            {"type": "text", "text": "Looking."},
            {"type": "tool_use", "id": "call00001", "name": "add", "input": {"a": 1}},
            {"type": "tool_use", "id": "call00002", "name": "no_such_tool", "input": {}},
        ],
        [
            {"type": "tool_result", "tool_use_id": "call00001", "content": [{"type": "text", "text": "drawn"}, image]},
            {"type": "tool_result", "tool_use_id": "call00002", "content": [{"type": "text", "text": "bad"}]},
        ],
    ]


@pytest.mark.parametrize("place", [{}, {"index": 0}])
def test_gemini_sends_calls_whole_with_no_index_to_tell_them_apart(place):
    calls = [{**place, "id": id, "function": {"name": "add", "arguments": f'{{"a": {id}}}'}} for id in "12"]
    events = [{"choices": [{"delta": {"tool_calls": calls}, "finish_reason": "stop"}]}]
    reply = finish(completions.read(events, "gemini:m"))
    assert reply.message.calls == (Call("add", '{"a": 1}'), Call("add", '{"a": 2}'))


def test_gemini_is_told_that_a_typed_call_has_no_signature():
    assert "skip_thought_signature_validator" in json.dumps(body_of(Request("gemini:m", HISTORY)))


def test_openrouter_says_what_was_cached_and_what_it_cost():
    details = {"cached_tokens": 6, "cache_write_tokens": 3}
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "prompt_tokens_details": details, "cost": 0.25}
    events = [{"choices": [{"finish_reason": "stop"}], "usage": usage}]
    assert finish(completions.read(events, "openrouter:m")).usage == Usage(10, 2, 6, 3, 0.25)


def test_an_error_inside_a_stream_is_raised():
    with pytest.raises(CribError, match="no credit"):
        finish(completions.read([{"choices": [{"error": {"message": "no credit"}}]}], "openrouter:m"))
    with pytest.raises(CribError, match="overloaded"):
        finish(responses.read([{"type": "response.failed", "response": {"error": {"message": "overloaded"}}}], "m"))


def test_damaged_reasoning_is_named(models, model):
    calling = Message("assistant", (), (Call("add"),), {"model": model, "data": 5})
    with pytest.raises(CribError, match="If a `reasoning` comment was edited, delete it"):
        list(models.stream(Request(model, [HELLO, calling, Message("tool", ("1",))])))
