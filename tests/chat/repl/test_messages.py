import pytest

A = '<file name="a.py">\nAAA\n</file>\n\n'


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("Why does @a.py fail? See @a.py.", f"{A}Why does a.py fail? See a.py."),
        ("@a.py, \\@b and `@c`\n```\n@d", f"{A}a.py, @b and `@c`\n```\n@d"),
        ("List @src", '<file name="src">\nb.py\n</file>\n\nList src'),
        ("@@a.py and @{ a.py | head 1 }", "AAA and AAA"),
        ("@add these", "these"),
    ],
)
def test_a_file_is_sent_with_its_name(open_assistant, desk, model, typed, sent):
    desk.write({"a.py": "AAA", "src/b.py": "BBB", "add": "A file with a tool's name"})
    model.will("Read.")
    list(open_assistant().turn(typed))
    assert model.said("user") == [sent]
