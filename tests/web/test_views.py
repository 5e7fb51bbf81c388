"""What the page is sent."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.web.support import log_lines
from toolcrib.languages import SUFFIXES
from toolcrib.runtime.log import log_files
from toolcrib.spec import Problem
from toolcrib.web import markup, views
from toolcrib.web.history import History

TAGS = {*"p br hr em strong s code pre a ul ol li blockquote table thead tbody tr th td h1 h2 h3 h4 h5 h6".split()}  # noqa: SIM905
PIECES = [
    "<script>",
    "![a](",
    "[a](",
    "javascript:x",
    "https://a.test",
    ")",
    "\n",
    "> ",
    "- ",
    "1. ",
    "**",
    "`",
    "|-|",
    "#",
]


def elements(nodes):
    for node in nodes:
        if not isinstance(node, str):
            yield node
            yield from elements(node[2])


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map("".join))
def test_markdown_gives_only_harmless_elements(text):
    for tag, attributes, _ in elements(markup.markdown(text)):
        assert tag in TAGS
        assert attributes.keys() <= {"href", "start"}
        assert attributes.get("href", "http://").startswith(("http://", "https://"))


@pytest.mark.parametrize("text", ["*a " * 3000 + "b" + " a*" * 3000, "> " * 3000 + "a"], ids=["emphasis", "quotes"])
def test_markdown_of_any_depth_is_shown(text):
    assert markup.markdown(text)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_highlighting_keeps_every_line(suffix):
    lines = markup.highlighted('\n# é\n\nx = "a\n\tb"', f"tool{suffix}")
    assert ["".join(text for _, text in line) for line in lines] == ["", "# é", "", 'x = "a', '\tb"']


def test_a_problem_in_a_secret_file_comes_without_its_lines(crib):
    crib.write({".env": "KEY=secret\n", "mcp.json": "secret\n", "tools/a.py": b"\xef\xbb\xbfone\r\ntwo\r\n"})
    found = [Problem("wrong", crib.root / name, 1) for name in (".env", "mcp.json", "tools/a.py")]
    assert [shown["excerpt"] for shown in views.problems(found, crib.root)] == [[], [], [(1, "one"), (2, "two")]]


def test_the_history_follows_one_cribs_calls_across_a_rotation(crib):
    current, older, *_ = log_files(os.environ)
    current.parent.mkdir(parents=True)
    history, lines = History(crib.root, os.environ), list(log_lines(crib.root, 250))
    assert history.page("", False, 0)["all"] is None

    current.write_text("".join([*lines[:100], "half a li\n", *log_lines(crib.work, 5)]))
    assert history.page("", False, 0)["all"]["calls"] == 100
    with open(current, "a") as log:
        log.writelines(lines[100:200])
    current.rename(older)
    current.write_text("".join(lines[200:]))

    page = history.page("", False, 200)
    assert [int(call["id"], 16) for call in page["calls"]] == list(range(49, -1, -1))
    assert (page["all"]["calls"], page["all"]["failed"], page["all"]["p95_ms"]) == (250, 25, 93)
    assert sum(bar["calls"] for bar in page["bars"]) == 250

    current.rename(older)
    assert history.page("", False, 0)["all"]["calls"] == 50


@given(st.text('\\"\0é😀u\udc80'))
def test_any_text_survives_encoding(text):
    assert json.loads(views.encoded(text).decode()) == text
