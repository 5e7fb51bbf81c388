import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolcrib.chat import chatfile, compaction
from toolcrib.chat.prompt import assemble
from toolcrib.spec import CribError

LINES = ["s: a", "u: b", "a: c", "tc: add", "tc: sub", "tr: 3", "c: note", 'c: reasoning v1 {"data": 1}', "err: no"]


def expanded(source):
    return [(entry, [entry.text]) for entry in chatfile.parse(source)[1]]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(LINES), max_size=10), st.integers(0, 10))
def test_going_on_from_an_earlier_step_gives_the_same_messages(lines, place):
    source = expanded("\n".join(lines))
    try:
        whole = assemble(source, None, {})
    except CribError as error:
        assert "no tool_call above it" in str(error)
        return
    for earlier in (source[:place], expanded("u: since edited")):
        assert assemble(source, None, {}, assemble(earlier, None, {})) == whole
    calls = sum(len(message.calls) for message in whole.messages)
    assert calls == len(whole.pending) + sum(message.role == "tool" for message in whole.messages)


@pytest.mark.slow
def test_long_runs_take_linear_time():
    assert len(assemble(expanded("tc: a\nc: b\n" * 50_000), None, {}).pending) == 50_000
    entries = chatfile.parse("u: a\n" * 50_000 + "tr: b")[1]
    assert compaction.cut(entries, 10**9) == len(entries)
