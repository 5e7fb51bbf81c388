import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolcrib.crib.envfile import dotenv_problems, read_dotenv
from toolcrib.spec import CribError


def test_a_reference_is_filled_from_the_environment_before_the_lines_above(tmp_path):
    (tmp_path / ".env").write_text("A=1\nB=2\nC=${A}${B}${D:-3}\nE='${A}'\n")
    assert read_dotenv(tmp_path, {"B": "9"}) == {"A": "1", "B": "2", "C": "193", "E": "${A}"}


def test_a_value_that_doubles_on_each_line_is_refused(tmp_path):
    (tmp_path / ".env").write_text("A=1\n" + "A=${A}${A}\n" * 60)
    with pytest.raises(CribError, match=r"\.env:19: A would be longer than the limit"):
        read_dotenv(tmp_path, {})


@given(st.lists(st.sampled_from([*"AB=\n\r\t '\"\\#}é\0", "export ", "${", "${A}", ":-", "HOME="])).map("".join))
def test_any_text_gives_variables_that_a_program_can_be_started_with(tmp_path, text):
    (tmp_path / ".env").write_bytes(f"#\n{text}".encode())
    values = read_dotenv(tmp_path, {})
    assert "HOME" not in values
    assert not any("=" in name or "\0" in name + value for name, value in values.items())
    assert all(problem.warning and problem.line > 1 for problem in dotenv_problems(tmp_path))
