from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from toolcrib.languages.tags import read_tags
from toolcrib.spec import Meta, Variable

PIECES = [*" \t!=[|]\"'{}1.,A", "=>", "timeout ", "example ", "path ", "confirm", "require-tools ", "²"]


def test_lists_add_up_and_the_later_of_two_tags_counts():
    above, _ = read_tags(enumerate(["@env A!", "@meta path a", "@meta timeout 5", "@meta confirm diff"]), Path())
    meta, _ = read_tags(enumerate(["@env A=1", "@meta path b, a", "@meta timeout 0", "@meta confirm"]), Path(), above)
    assert meta == Meta(env=(Variable("A", default="1"),), paths=("a", "b"), timeout=0, confirm=True)


@given(st.sampled_from(["@env ", "@meta "]), st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_tag_says_something_or_is_a_problem(tag, text):
    meta, problems = read_tags([(7, tag + text)], Path())
    assert [problem.line for problem in problems] == ([7] if meta == Meta() else [])
