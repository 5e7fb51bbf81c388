import os

import _text
import fs_cat
import pytest
from hypothesis import given
from hypothesis import strategies as st

POEM = "".join(f"line {number}\n" for number in range(1, 13))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, POEM),
        ({"start_line": 2, "end_line": 3}, "line 2\nline 3\n"),
        ({"start_line": -2}, "line 11\nline 12\n"),
        ({"start_line": 11, "end_line": 500}, "line 11\nline 12\n"),
        ({"start_line": 9, "end_line": -3, "line_numbers": True}, " 9 | line 9\n10 | line 10\n"),
    ],
)
def test_a_range_of_lines(stock, arguments, expected):
    stock.write({"poem.txt": POEM})
    assert stock("fs_cat", path="poem.txt", **arguments) == expected
    assert not stock.questions


def test_a_file_from_windows_reads_like_any_other(stock):
    stock.write({"a.txt": "\ufeffZoé\r\nb\r\n", "latin.txt": b"Zo\xe9\n"})
    assert stock("fs_cat", path="a.txt") == "Zoé\nb\n"
    assert stock("fs_cat", path="latin.txt") == "Zo\\xe9\n"


def test_what_cannot_be_read_is_explained(stock):
    stock.write({"notes.txt": "a\n", "photo": b"\x89PNG\0\0"})
    os.mkfifo(stock.work / "pipe")
    assert "Did you mean notes.txt?" in stock.error("fs_cat", path="note.txt")
    assert "is a folder" in stock.error("fs_cat", path=".")
    assert "not a regular file" in stock.error("fs_cat", path="pipe")
    assert "binary" in stock.error("fs_cat", path="photo")
    assert "no line 5. notes.txt has 1 line." in stock.error("fs_cat", path="notes.txt", start_line=5)


def test_a_huge_file_says_where_to_read_on(stock):
    stock.write({"big.log": "".join(f"{number:0127}\n" for number in range(1, 40_001))})
    assert stock("fs_cat", path="big.log").endswith("32768\n\n[Cut at 4 MB. Read on with start_line=32769.]")
    assert stock("fs_cat", path="big.log", start_line=32769, end_line=32769) == f"{32769:0127}\n"


def test_the_home_folder_is_expanded_and_asked_about(stock, home):
    (home / "diary.txt").write_text("dear diary\n")
    assert stock("fs_cat", path="~/diary.txt") == "dear diary\n"
    assert str(home / "diary.txt") in stock.questions[0].outside


@given(st.lists(st.text("ab\f\u2028é", max_size=4), min_size=1, max_size=12), st.booleans(), st.data())
def test_any_range_is_that_slice_wherever_the_blocks_fall(tmp_path, monkeypatch, lines, final_newline, data):
    monkeypatch.setattr(_text, "BLOCK", 5)
    lines = [f"{line}\n" for line in lines] + ([] if final_newline else ["end"])
    newline = data.draw(st.sampled_from(["\n", "\r\n", "\r"]))
    (tmp_path / "a").write_bytes("".join(lines).replace("\n", newline).encode())
    first = data.draw(st.integers(1, len(lines)))
    last = data.draw(st.integers(first, len(lines)))
    expected = "".join(lines[first - 1 : last])
    assert fs_cat.run(str(tmp_path / "a"), first, last) == expected
    assert fs_cat.run(str(tmp_path / "a"), first - len(lines) - 1, last - len(lines) - 1) == expected
