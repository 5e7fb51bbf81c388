import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolcrib.crib.build import build
from toolcrib.crib.lists import parse_list

TOOL = 'def run(zone: str = "UTC", n: int = 1):\n    """Do it."""\n    return [zone, n]\n'


@pytest.fixture
def names(crib):
    crib.write({f"tools/{name}": TOOL for name in ("a.py", "b.py", "b_old.py", "_helper.py", ".#a.py")})

    def switched_on(text):
        assert not build(crib.write({"tools.txt": text.encode()}).root).failed
        return list(crib.declarations())

    return switched_on


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("*", ["a", "b", "b_old"]),
        ("b*\n!*_old", ["b"]),
        ("!b*\n*", ["a"]),
        ("*\n!b*\nb.py", ["a", "b"]),
        ("a\nb\n!a.py", ["b"]),
        ("\ufeff# mine\r\n\r\n\ta.py\t# it's on\r\na \r\n", ["a"]),
        ("# mine\ra\r", ["a"]),
        ("get_*", []),
        ("get_current_time.js", ["get_current_time"]),
        ("now = get_current_time\n!get_*", ["now"]),
        ("fetch_url_via_curl.sh", ["fetch_url_via_curl"]),
    ],
)
def test_what_a_list_switches_on(names, text, wanted):
    assert names(text) == wanted


def test_a_bound_parameter_is_hidden_typed_and_fixed(crib):
    crib.build({"tools/a.py": TOOL, "tools.txt": "*\na zone='Oslo #1' n=3  # the user's\n"})
    assert crib.declarations()["a"]["parameters"]["properties"] == {}
    assert crib.call("a") == '["Oslo #1", 3]'
    assert "no parameter n" in crib.error("a", {"n": 4})


def test_the_cribs_own_script_comes_before_the_stock(crib):
    crib.build({"tools/get_current_time.py": TOOL, "tools.txt": "get_current_time.sh"})
    assert crib.call("get_current_time") == '["UTC", 1]'


def test_every_bad_line_is_reported(crib):
    lines = ["aa.py", "a zoen=x", "a n=many", "a zone='open", "x = *", "a b", "9lives = a", "agent:nobody"]
    done = crib.write({"tools/a.py": TOOL, "tools.txt": "\n".join(lines)}).toolcrib("build")
    assert done.returncode == 1
    for number in (1, 2, 3, 4, 5, 6, 8):
        assert f"tools.txt:{number}: " in done.stderr
    for hint in ("Did you mean a.py?", "Did you mean zone?", "'9lives'"):
        assert hint in done.stderr


def test_a_pattern_skips_what_cannot_run_here_and_says_so(crib):
    crib.write({"tools/a.py": f"# @meta require-tools no-such-program\n{TOOL}"})
    assert "Skipped a: no-such-program is not installed" in crib.toolcrib("build").stderr
    assert crib.declarations() == {}
    assert "no-such-program" in crib.build({"tools.txt": "a"}).error("a")


@given(st.text(st.sampled_from("ab =!#*'\"\\\t\n[é:")) | st.text())
def test_each_line_is_an_entry_a_problem_or_a_comment(text):
    lines = [line for line in map(str.strip, text.split("\n")) if line and line[0] != "#"]
    assert sum(map(len, parse_list(text, Path()))) == len(lines)


@given(st.text(st.characters(exclude_characters="\r\n", codec="utf-8")))
def test_any_quoted_value_can_be_bound(value):
    assert parse_list(f"new = old x={shlex.quote(value)} # why", Path())[0][0].bound == {"x": value}
