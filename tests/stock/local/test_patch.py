import re
import textwrap
from contextlib import suppress

import _edit
import _text
import pytest
from _patch import patch
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.support import run

HELLO = (
    'import sys\n\n\ndef hello():\n    print("Hello")\n    return 0\n\n\ndef bye():\n    print("Bye")\n    return 0\n'
)
HOLA = HELLO.replace("Hello", "Hola")
CHANGE = ' def hello():\n-    print("Hello")\n+    print("Hola")\n     return 0\n'


def block(old, new):
    return f"<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n"


@pytest.fixture
def patched(tmp_path):
    """What a file holds after a patch. One that is refused must leave it alone."""
    file = tmp_path / "file"

    def apply(before, contents):
        file.write_bytes(before.encode())
        try:
            patch(str(file), contents)
        except ValueError:
            assert file.read_bytes() == before.encode()
            raise
        return file.read_bytes().decode()

    return apply


FORMS = {
    "right numbers": f"--- a/x.py\n+++ b/x.py\n@@ -4,3 +4,3 @@\n{CHANGE}",
    "wrong numbers": f"@@ -90,7 +12,1 @@\n{CHANGE}",
    "dots": f"--- x.py\n+++ x.py\n@@ ... @@\n{CHANGE}",
    "bare @@": f"@@\n{CHANGE}",
    "no header": CHANGE,
    "names only": f"--- a/x.py\n+++ b/x.py\n{CHANGE}",
    "fence": f"```diff\n{CHANGE}```",
    "fence and prose": f"Here it is:\n- a greeting\n```diff\n@@ ... @@\n{CHANGE}```\n\n- changed the greeting\n",
    "prose after": f"@@ ... @@\n{CHANGE}\nThat is all.\n",
    "unmarked context": '@@\nimport sys\n\n\ndef hello():\n-    print("Hello")\n+    print("Hola")\n    return 0\n',
    "trailing spaces": "@@\n" + CHANGE.replace("():", "():  "),
    "envelope": f"*** Begin Patch\n*** Update File: x.py\n@@\n{CHANGE}*** End Patch\n",
    "sent with CRLF": f"@@ ... @@\n{CHANGE}".replace("\n", "\r\n"),
    "SEARCH": "x.py\n```python\n" + block('    print("Hello")\n', '    print("Hola")\n') + "```",
    "ORIGINAL": '<<<<<<< ORIGINAL\n    print("Hello")\n=======\n    print("Hola")\n>>>>>>> UPDATED',
    "prose, then no header": f"Here it is:\n```diff\n{CHANGE}```\nDone.",
    "closing fence alone": f"@@\n{CHANGE}```\n",
    "all indented": textwrap.indent(f"```diff\n@@ ... @@\n{CHANGE}```", "  "),
    "as mail": f"Subject: Hola\n---\n x | 2 +-\n\ndiff --git a/x.py b/x.py\n@@ -4,3 +4,3 @@\n{CHANGE}-- \n2.39.5\n\n",
    "small letters": "<<<<<<< search\nHello\n=======\nHola\n>>>>>>> replace",
    "dashes": "------- SEARCH\nHello\n=======\nHola\n+++++++ REPLACE",
    "indented block": textwrap.indent(block('    print("Hello")\n', '    print("Hola")\n'), "    "),
    "no indentation": block('print("Hello")\nreturn 0\n', 'print("Hola")\nreturn 0\n'),
    "part of a line": block("Hello\n", "Hola\n"),
    "parts of lines": block('hello():\n    print("Hello\n', 'hello():\n    print("Hola\n'),
}


@pytest.mark.parametrize("contents", FORMS.values(), ids=FORMS)
def test_patches_as_models_write_them(patched, contents):
    assert patched(HELLO, contents) == HOLA
    windows = "\ufeff" + HELLO.replace("\n", "\r\n").removesuffix("\r\n")
    assert patched(windows, contents) == windows.replace("Hello", "Hola")
    assert patched(HELLO.replace("\n", "\r"), contents) == HOLA.replace("\n", "\r")


@pytest.mark.parametrize(
    ("before", "contents", "after"),
    [
        ("a\nb\nc\n", "@@\n b\n-c\n+C\n@@\n-a\n+A\n b\n", "A\nb\nC\n"),
        ("a\nb\n", "```diff\n@@\n-a\n+A\n```\nAnd then:\n```diff\n@@\n-b\n+B\n```\n", "A\nB\n"),
        ("a\nx\nb\nx\n", "@@ -4 +4 @@\n-x\n+y\n", "a\nx\nb\ny\n"),
        ("a\nx\nb\nx\n", "@@ b\n-x\n+y\n", "a\nx\nb\ny\n"),
        ("a\nb\n", "@@ -1,2 +1,2 @@\n-a\n+A\n", "A\nb\n"),
        ("a\nb", "@@\n b\n+c\n", "a\nb\nc"),
        ("a\nb\n", block("b\n", ""), "a\n"),
        ("a\nb\r\nc\n", block("b\n", "B\n"), "a\nB\r\nc\n"),
        ("```\na\n```\nb\n", "```diff\n@@\n-a\n+A\n```\n-b\n+B\n```\n", "```\nA\n```\nB\n"),
        ("a\n```\nb\nc\n", "```diff\n@@\n-a\n+A\n```\n-b\n+B\n@@\n-c\n+C\n```\n", "A\n```\nB\nC\n"),
        ("Title\n=====\n", block("Title\n=====\n", "Name\n====\n"), "Name\n====\n"),
        ("-- a\nb\n", "@@ -1 +1 @@\n--- a\n+++ c\n@@ -2 +2 @@\n-b\n+B\n", "++ c\nB\n"),
        ("if a:\n    b\n", block("b\n", "if c:\n    b\n"), "if a:\n    if c:\n        b\n"),
        ("if a:\n\tb\n", block("if a:\n    b\n", "if a:\n    if c:\n        b\n"), "if a:\n\tif c:\n\t\tb\n"),
        ("if a:\n    b\n", "@@\nif a:\n    b\n+    c\n", "if a:\n    b\n    c\n"),
        ("if a:\n    b\n    c\n", block("b\n    c\n", "B\n    C\n"), "if a:\n    B\n    C\n"),
        ("if a:\n    b\nb\n", block("b\n", "c\n"), "if a:\n    b\nc\n"),
        ("", block("", "new\n"), "new\n"),
        ("", block("\n", "new\n"), "new\n"),
        ("a\rb", "@@\n b\n+c\n", "a\rb\rc"),
        ("x\ny\nx\n", block(":start_line:3\n-------\nx\n", "z\n"), "x\ny\nz\n"),
    ],
)
def test_harder_patches(patched, before, contents, after):
    assert patched(before, contents) == after


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("@@ -1 +1 @@\n-    return 0\n+    return 1\n", "more than one place: at lines 6, 11"),
        (block("print\n", "log\n"), "more than one place: at lines 5, 10"),
        (block('def bye():\n    print("Adieu")\n', ""), ' 9 | def bye():\n10 |     print("Bye")'),
        (block("import  sys, os\n", ""), "1 | import sys"),
        (block("ello\n", "x\n"), "does not match"),
        (f"@@\n{CHANGE}@@\n-nothing like it\n", "Hunk 2 does not match"),
        (f"@@\n{CHANGE}@@\n{CHANGE}", "Two hunks change line 5"),
        ("@@ ... @@\n+import os\n", "none of the file's lines"),
        (block('    def hello():\nprint("Hello")\n', "x\n"), "indented unlike the file"),
        ("<<<<<<< SEARCH\nimport sys\n=======\nimport o", "closing line"),
        (block("a\n=======\n", "b\n"), "one dividing line"),
        (f"--- a/x\n+++ b/x\n@@\n{CHANGE}--- a/y\n+++ b/y\n@@\n-import sys\n", "several files: x, y"),
        (f"--- a/x\n+++ b/x\n{CHANGE}--- a/y\n+++ b/y\n+more\n", "does not match"),
        ("--- a/x\n+++ /dev/null\n@@\n-import sys\n", "Use fs_rm"),
        (f"-import sys\n@@\n{CHANGE}", "above its first @@"),
        ("--- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+import os\n", "is for a new file"),
        ('@@ def bye():\n-    print("Hello")\n', "does not match"),
        (f"```diff\n-import sys\n```\n```diff\n@@\n{CHANGE}```", "above its first @@"),
        ("Please say Hola.", "changes nothing"),
    ],
)
def test_a_doubtful_patch_changes_nothing_and_says_why(patched, contents, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        patched(HELLO, contents)


def test_the_person_sees_what_will_change_rather_than_what_was_sent(stock):
    stock.write({"x.py": HELLO})
    assert (
        stock("fs_patch", path="x.py", contents=block("Bye\n", "Adiós\n")) == "Patched x.py: 1 line added, 1 removed."
    )
    change = '@@ -7,5 +7,5 @@\n \n \n def bye():\n-    print("Bye")\n+    print("Adiós")\n     return 0\n'
    assert stock.questions[0].diff == f"--- x.py\n+++ x.py\n{change}"


def test_a_file_in_another_encoding_is_left_alone(stock):
    stock.write({"a.txt": b"Zo\xe9\nold\n"})
    assert "not UTF-8" in stock.error("fs_patch", path="a.txt", contents=block("old\n", "é\n"))
    assert not stock.questions


AWKWARD = ["", " ", "a", "a ", "  a", "\tb", "é\f", "-- x", "++ x", "@@ -1 +1 @@", "```", "\\ x", "<<<<<<< SEARCH"]


@st.composite
def versions(draw, lines, always_ended=False):
    """A text, and the same after a few edits."""
    old = draw(st.lists(lines, max_size=30))
    new = list(old)
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(new)))
        new[at : at + draw(st.integers(0, 3))] = draw(st.lists(lines, max_size=3))
    before, after = (
        "\n".join(text) + ("\n" if text and (always_ended or draw(st.booleans())) else "") for text in (old, new)
    )
    assume(before != after)
    return before, after


def git_diff(folder, before, after, context):
    (folder / "before").write_bytes(before.encode())
    (folder / "after").write_bytes(after.encode())
    argv = ["git", "diff", "--no-index", "--no-color", f"-U{context}", "before", "after"]
    return run(argv, cwd=folder, encoding=None).stdout.decode()


@pytest.mark.needs("git")
@settings(max_examples=150)
@given(versions(st.sampled_from(AWKWARD)), st.integers(0, 3), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_what_git_diff_writes_is_applied_exactly(patched, tmp_path, monkeypatch, texts, context, newline, bom):
    monkeypatch.setattr(_text, "BLOCK", 16)
    assume(newline == "\n" or "\n" in texts[0])
    assume(not bom or all(texts))
    before, after = ("\ufeff" * bom + text.replace("\n", newline) for text in texts)
    assert patched(before, git_diff(tmp_path, before, after, context)) == after


@pytest.mark.needs("git")
@given(
    versions(st.sampled_from("abcdefghijkl"), always_ended=True), st.sampled_from(["@@ ... @@", "@@", "@@ -99,1 +7 @@"])
)
def test_without_line_numbers_it_is_right_or_refused_as_ambiguous(patched, tmp_path, texts, header):
    contents = re.sub(r"(?m)^@@.*", header, git_diff(tmp_path, *texts, 3))
    try:
        assert patched(texts[0], f"```diff\n{contents}```") == texts[1]
    except ValueError as error:
        assert "more than one place" in str(error)


@pytest.mark.needs("git")
@given(versions(st.sampled_from(AWKWARD), always_ended=True))
def test_the_diff_that_is_shown_is_the_change_that_is_made(patched, tmp_path, monkeypatch, texts):
    shown = []
    monkeypatch.setattr(_edit, "confirm", shown.append)
    patched(texts[0], git_diff(tmp_path, *texts, 0))
    (tmp_path / "file").write_bytes(texts[0].encode())
    done = run(["git", "apply", "-"], cwd=tmp_path, input=shown[0].replace(str(tmp_path), "a"))
    assert (done.returncode, (tmp_path / "file").read_bytes().decode()) == (0, texts[1])


PIECES = [*AWKWARD, "-a", "+b", "-", "@@", "=======", ">>>>>>> REPLACE", "--- a", "+++ b", "@@ -0,0 +1 @@", "\r"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(AWKWARD), max_size=4), st.lists(st.sampled_from(PIECES) | st.text(max_size=3)))
def test_any_text_is_applied_or_explained(patched, lines, pieces):
    with suppress(ValueError):
        assert isinstance(patched("\n".join(lines), "\n".join(pieces)), str)


@pytest.mark.parametrize("piece", ["@@ ", "@@\n", "@@\n-a\n", "```\n", "-a\n", "<<<<<<< SEARCH\n", " ", "\\ \n"])
def test_a_long_repetitive_patch_is_refused_without_quadratic_work(patched, piece):
    with pytest.raises(ValueError, match=r"Hunk 1|Block 1|changes nothing"):
        patched("a\n" * 50_000, piece * 20_000)
