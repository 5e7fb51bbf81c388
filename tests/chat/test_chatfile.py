import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from toolcrib.chat import chatfile
from toolcrib.chat.chatfile import Entry
from toolcrib.chat.transcript import Transcript
from toolcrib.models import Call
from toolcrib.spec import CribError

AWKWARD = [
    *["user:", "a:", "tc: x", "au :", "user(Mia):", "err\t:", "tool_result:", "c: ---"],
    *["\n", "\n", "\r", "\r\n", " ", "\t", "\x00", "\x1b[2J", "\x85", "\u2028", "\xa0", "\ufeff", "\ud800"],
    *["\\", "\\", "@", "@@", "@name", "@{", "}", "{", '"', "'", "`", "```", "|", "\\<U+000D>", "<U+005C>", "é"],
]
texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=4), max_size=10).map("".join)
objects = st.dictionaries(st.sampled_from(["text", "path"]) | texts, texts | st.integers() | st.none(), max_size=3)
arguments = texts | st.builds(json.dumps, objects, indent=st.sampled_from([None, 2]), ensure_ascii=st.booleans())
calls = st.builds(Call, st.just("add") | texts, arguments)
roles = st.sampled_from([role for role in chatfile.SHORT if role != "tool_call"])
entries = st.builds(lambda *given: Entry(*given), roles, texts) | calls.map(lambda c: Entry("tool_call", "", call=c))


def meaning(entry):
    """Arguments are the same when they are the same JSON."""
    if not entry.call:
        return entry.role, entry.text
    try:
        return entry.call.name, json.loads(entry.call.arguments)
    except ValueError:
        return entry.call


def read(source):
    return [meaning(entry) for entry in chatfile.parse(source)[1]]


@pytest.mark.slow
@settings(max_examples=300)
@given(st.lists(entries, max_size=4), st.sampled_from([b"", b"u: hi", b"\xef\xbb\xbfuser:\r\nhi\r\n"]))
@example([Entry("tool_result", "\n"), Entry("assistant", "\\"), Entry("user", "\\ \\")], b"")
def test_whatever_is_written_reads_back_the_same(tmp_path_factory, written, start):
    path = tmp_path_factory.getbasetemp() / "round.chat"
    path.write_bytes(start)
    transcript = Transcript(path)
    transcript.append(*written)
    assert list(map(meaning, Transcript(path).entries[bool(start) :])) == list(map(meaning, written))
    assert list(map(meaning, transcript.entries)) == list(map(meaning, Transcript(path).entries))


@given(texts)
def test_any_text_parses(text):
    preamble, found = chatfile.parse(f"{text}\ntc: {text}")
    assert preamble.role == "comment" and any(entry.call for entry in found)


@pytest.mark.parametrize("piece", ["\\", "user(", " ", "\nuser ", "'", '"\\', ", ", "a", "[", "a "])
def test_long_runs_take_linear_time(piece):
    text = "{" + piece * 200_000
    assert read(chatfile.write([Entry("assistant", text)])) == [("assistant", text)]
    assert chatfile.parse(f"tc: x {text}")[1][0].call.name == "x"


def test_tunes_grammar():
    source = (
        "ignored\ns: Be brief.\nuser (Mia) :\n\n  hello\n tool_call: indented\ntool: no header\n\\a: escaped\n"
        "tc: save {filename: 'it\\'s \"a\".md', n: 2,}\neggs\nme\\@home\ntool_result:\nsaved\nc: ---\n"
    )
    assert read(source) == [
        ("system", "Be brief."),
        ("user", "hello\n tool_call: indented\ntool: no header\na: escaped"),
        ("save", {"filename": 'it\'s "a".md', "n": 2, "text": "eggs\nme@home"}),
        ("tool_result", "saved"),
        ("comment", "---"),
    ]
    assert [(entry.speaker, entry.line) for entry in chatfile.parse(source)[1][:2]] == [("", 2), ("Mia", 5)]


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_line_ends(tmp_path, end):
    (tmp_path / "a.chat").write_bytes(end.join([b"s: one", b"two", b"u: three", b""]))
    assert [entry.text for entry in Transcript(tmp_path / "a.chat").entries] == ["one\ntwo", "three"]


def test_a_plain_conversation_is_written_plainly():
    call = Entry("tool_call", "", call=Call("wf", '{"filename": "a.md", "text": "eggs\\nrice"}'))
    assert chatfile.write([Entry("user", "Save it."), call, Entry("tool_result", "saved")]) == (
        'user:\nSave it.\n\ntool_call: wf {"filename": "a.md"}\neggs\nrice\ntool_result:\nsaved\n\n'
    )


def test_a_file_keeps_its_bytes_its_style_its_mode_and_its_link(tmp_path):
    real, link = tmp_path / "real.chat", tmp_path / "link.chat"
    real.write_bytes(b"\xef\xbb\xbfs: x\r\nu:   caf\xc3\xa9  ")
    real.chmod(0o640)
    link.symlink_to(real)
    Transcript(link).append(Entry("assistant", "one\ntwo"))
    assert real.read_bytes() == b"\xef\xbb\xbfs: x\r\nu:   caf\xc3\xa9  \r\na: one\r\ntwo\r\n"
    assert real.stat().st_mode & 0o777 == 0o640 and link.is_symlink()


def test_an_edit_higher_up_is_kept_along_with_the_reply(tmp_path):
    path = tmp_path / "a.chat"
    path.write_text("s: old\nu: hi\n")
    transcript = Transcript(path)
    path.write_text("s: new\nand longer\nu: hi\n")
    transcript.append(Entry("assistant", "hello"))
    assert path.read_text() == "s: new\nand longer\nu: hi\na: hello\n"


def test_an_edit_at_the_end_is_kept_and_the_reply_is_set_aside(tmp_path):
    path = tmp_path / "a.chat"
    path.write_text("u: hi\n")
    transcript = Transcript(path)
    path.write_text("u: another question\n")
    with pytest.raises(CribError, match=r"a\.chat: was edited at its end"):
        transcript.append(Entry("assistant", "hello"))
    assert path.read_text() == "u: another question\n"
    assert [read(aside.read_text()) for aside in tmp_path.glob("a.unsaved-*")] == [[("assistant", "hello")]]
