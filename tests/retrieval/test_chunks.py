import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolcrib.retrieval.chunks import SIZE, split


def outline(text, syntax="markdown"):
    return [(chunk.line, chunk.heading) for chunk in split(text, syntax)]


def test_each_section_is_a_passage_under_its_headings():
    text = "Preface\n\n# Guide\nHello\n\n## Install ##\nRun it\n### C#\nToo\n## Use {#use}\nCall it\n"
    assert outline(text) == [
        (1, ""),
        (3, "Guide"),
        (6, "Guide > Install"),
        (8, "Guide > Install > C#"),
        (10, "Guide > Use"),
    ]


def test_a_heading_with_no_text_stays_with_the_one_under_it():
    assert [c.text for c in split("# A\n## B\ntext\n## C\n## D\nmore", "markdown")] == [
        "# A\n## B\ntext",
        "## C",
        "## D\nmore",
    ]


def test_comments_in_code_blocks_and_front_matter_are_not_headings():
    text = "---\n# note\ntitle: x\n\ntags: y\n---\n# Real\n````sh\n```\n# comment\n````\n## Next\ntext"
    assert [heading for _, heading in outline(text)] == ["", "Real", "Real > Next"]


@pytest.mark.parametrize("syntax", ["markdown", "prose"])
def test_underlined_headings(syntax):
    assert outline("Guide\n=====\nHello\n\nUse\n---\nCall it", syntax) == [(1, "Guide"), (5, "Guide > Use")]


def test_a_first_line_that_stands_alone_is_the_title_of_a_text_but_not_of_code():
    assert outline("Leave policy\n\nAsk first.", "prose") == [(1, "Leave policy")]
    assert outline("import os\n\n# A comment\nx = 1", "plain") == [(1, "")]


def test_a_long_section_is_cut_between_paragraphs():
    paragraphs = [f"Paragraph {n}.\n" + "Some words. " * 40 + "End." for n in range(9)]
    chunks = list(split("\n\n".join(paragraphs), "markdown"))
    assert [paragraph for chunk in chunks for paragraph in chunk.text.split("\n\n")] == paragraphs
    assert len(chunks) == 3


def test_trailing_spaces_change_nothing():
    text = "Guide\n=====\nHello\n\n## Use\n```\n# no\n```\n## More\nCall it\n"
    assert list(split(text.replace("\n", " \t\n"), "markdown")) == list(split(text, "markdown"))


PIECES = ["\n", "\n\n", "# ", "## ", "```", "~~~", "---", "===", " ", "\t", "word", "語。", "a: b", "x" * 700]


@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join), st.sampled_from(["markdown", "prose", "plain"]))
def test_nothing_is_lost_and_each_passage_is_on_its_line(text, syntax):
    chunks = list(split(text, syntax))
    assert "".join("".join(chunk.text for chunk in chunks).split()) == "".join(text.split())
    for chunk in chunks:
        assert 0 < len(chunk.text) <= SIZE
        assert chunk.text.split("\n")[0] in text.split("\n")[chunk.line - 1]


@pytest.mark.parametrize("piece", ["\n", " ", "`", "#", "# a\n", "-", "a\n\n", "a\n---\n", "a", "---\na: b\n"])
def test_a_large_degenerate_file_is_no_trouble(piece):
    text = piece * (200_000 // len(piece)) + "end"
    for syntax in ("markdown", "prose"):
        assert list(split(text, syntax))[-1].text.endswith("d")
