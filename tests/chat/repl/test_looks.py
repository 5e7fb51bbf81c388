import io
import threading
from pathlib import Path

import pyte
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from toolcrib.chat.repl import calls
from toolcrib.chat.repl.markdown import Prose, split_finished
from toolcrib.chat.repl.screen import Unfinished
from toolcrib.models import Call
from toolcrib.runtime.caller import Question
from toolcrib.spec import Meta, Result, Tool
from toolcrib.system.files import STOCK

PIECES = [*"\n\n\r\x1b\x9b#>-|*`[]() a世", "```", "1. ", "|---|\n", "&#27;", "<b>", "\u202e", "\ud800", "    "]
MESS = st.lists(st.sampled_from(PIECES)).map("".join)


def rendered(text, width=60):
    console = Console(file=io.StringIO(), width=width)
    console.print(Prose(text))
    return console.file.getvalue()


def test_markdown_loses_no_word():
    long = "a/very/long/path/" * 5
    shown = rendered(f"A List<String> of\n<div>tags</div>\n\n[1]: http://a.example\n\n|x|y|\n|-|-|\n|{long}||")
    assert "A List<String> of\n<div>tags</div>" in shown and "[1]: http://a.example" in shown
    assert long in "".join(shown.split())


def test_an_address_is_not_decoded_into_an_escape_sequence():
    shown = rendered("<http://a.example/%1b]0;title%07%c2%9b%e2%80%ae>", 120)
    assert shown.startswith(r"http://a.example/\x1b]0;title\x07\x9b\u202e") and shown.strip().isprintable()


def test_code_copies_as_it_was_written():
    assert rendered("```py\nif a:\n\n    b()\n```") == "if a:\n\n    b()\n"


def test_a_block_is_finished_only_once_the_next_has_begun():
    assert split_finished("One.\n\n```\na\n\nb\n") == ("One.\n\n", "```\na\n\nb\n")
    assert split_finished("1. a\n\n2") == ("", "1. a\n\n2")


@given(MESS)
def test_any_reply_is_shown_harmlessly(text):
    assert "".join(split_finished(text)) == text
    assert rendered(text).replace("\n", "").isprintable()


@given(MESS, MESS, st.integers(20, 200))
def test_a_call_takes_one_line(name, text, width):
    for result in (None, Result(text), Result.failure("failed", text)):
        line = calls.line(Call(name, text), result, width)
        assert line.cell_len < width and line.plain.isprintable()


@given(MESS, MESS)
def test_a_question_is_shown_whole(argument, diff):
    question = Question("fs_write", {"contents": argument}, ("/etc/hosts",), diff)
    assert calls.question(question).plain == str(question)


def test_only_a_stock_editors_diff_stands_in_for_its_contents():
    question = Question("fs_write", {"path": "a", "contents": "new"}, diff="+new")
    stock = Tool("fs_write", "", {}, Meta(), "python", STOCK / "tools/fs_write.py")
    assert "contents" not in calls.question(question, stock).plain
    for asked, tool in [(question, stock._replace(source=Path("fs_write.py"))), (question._replace(diff=""), stock)]:
        assert calls.question(asked, tool).plain == str(asked)


def test_an_excerpt_says_how_much_it_leaves_out():
    assert calls.excerpt("1\n2\n3\n4\n5", 2).plain == "  … 3 more lines\n  4\n  5"


def test_a_redraw_in_the_middle_of_printing_erases_nothing():
    console = Console(file=io.StringIO(), force_terminal=True, width=20, height=20, _environ={})

    class Finished:
        def __rich_console__(self, *_):
            redraw.start()
            redraw.join(0.1)
            yield "second"

    with Unfinished("a\ndraft\nof\nlines", console=console, auto_refresh=False, transient=True) as live:
        live.print_above("first")
        redraw = threading.Thread(target=live.update, args=("",), kwargs={"refresh": True})
        live.print_above(Finished())
        redraw.join()
    pyte.Stream(screen := pyte.Screen(20, 20)).feed(console.file.getvalue().replace("\n", "\r\n"))
    assert "".join(screen.display).split() == ["first", "second"]
