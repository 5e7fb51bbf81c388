import os
import resource
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from _files import write_atomic

from tests.support import run
from toolcrib.system.files import STOCK

BLOCK = "<<<<<<< SEARCH\nold\n=======\nnew\n>>>>>>> REPLACE"
EDITS = [
    ("fs_write", {"contents": "new\n"}),
    ("fs_patch", {"contents": BLOCK}),
    ("fs_append", {"contents": "new"}),
    ("todo_list", {"tasks": "todo - new"}),
]


def test_a_new_file_holds_exactly_what_was_given(stock):
    assert stock("fs_write", path="a/b/c.txt", contents="é\r\nno end") == "Wrote a/b/c.txt."
    assert stock.read("a/b/c.txt") == "é\r\nno end"
    assert stock.edits == ["a/b/c.txt"]


def test_the_person_is_shown_a_diff(stock):
    stock.write({"a.txt": "one\ntwo\n"})
    stock("fs_write", path="a.txt", contents="one\n2\n")
    assert [question.diff for question in stock.questions] == [
        "--- a.txt\n+++ a.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n"
    ]


def test_the_diff_of_a_long_file_shows_only_what_differs(stock):
    stock.write({"a.txt": "same\n" * 6000 + "old\nend\n"})
    stock("fs_write", path="a.txt", contents="same\n" * 6000 + "new\nend\n")
    assert stock.questions[0].diff.endswith("@@ -6001,1 +6001,1 @@\n-old\n+new\n")


@pytest.mark.parametrize(("tool", "arguments"), EDITS)
def test_an_edit_keeps_mode_link_line_ends_and_bom(stock, tool, arguments):
    stock.write({"real.txt": "\ufeffold\r\n"})
    (stock.work / "real.txt").chmod(0o750)
    (stock.work / "link.txt").symlink_to("real.txt")
    stock(tool, path="link.txt", **arguments)
    text = stock.read("real.txt")
    assert text.startswith("\ufeff") and text.endswith("new\r\n") and text.count("\n") == text.count("\r\n")
    assert (stock.work / "link.txt").is_symlink()
    assert (stock.work / "real.txt").stat().st_mode & 0o777 == 0o750
    assert sorted(os.listdir(stock.work)) == ["link.txt", "real.txt"]
    assert stock.edits == ["real.txt"]


@pytest.mark.parametrize(("tool", "arguments"), [*EDITS, ("fs_rm", {})])
def test_a_no_changes_nothing(stock, tool, arguments):
    stock.write({"a.txt": "old\n"})
    stock.answer = lambda question: "no"
    assert "refused" in stock.error(tool, path="a.txt", **arguments)
    assert (stock.read("a.txt"), os.listdir(stock.work), stock.edits) == ("old\n", ["a.txt"], [])


@pytest.mark.parametrize(("tool", "arguments"), [*EDITS[:2], ("fs_rm", {})])
def test_what_the_person_saved_while_deciding_is_kept(stock, tool, arguments):
    stock.write({"a.txt": "old\n"})
    stock.while_deciding(lambda: stock.write({"a.txt": "old\nmine\n"}))
    assert "changed while" in stock.error(tool, path="a.txt", **arguments)
    assert stock.read("a.txt") == "old\nmine\n"


@pytest.mark.parametrize(("tool", "arguments"), EDITS[2:])
def test_additions_at_the_same_moment_all_count(stock, tool, arguments):
    (name,) = arguments
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda number: stock(tool, path="a.txt", **{name: f"todo - {number}"}), range(6)))
    assert sorted(stock.read("a.txt").splitlines()) == [f"todo - {number}" for number in range(6)]


def test_a_rewritten_file_keeps_its_final_newline(stock):
    stock.write({"a.txt": "old\n"})
    stock("fs_write", path="a.txt", contents="new")
    assert stock.read("a.txt") == "new\n"


def test_appended_lines_start_on_their_own(stock):
    stock.write({"a.txt": "one"})
    stock("fs_append", path="a.txt", contents="two")
    assert stock.read("a.txt") == "one\ntwo\n"


def test_a_write_that_fails_halfway_leaves_the_old_file(tmp_path):
    def pieces():
        yield b"half"
        raise OSError("no room")

    (file := tmp_path / "home" / "a").write_text("old")
    with pytest.raises(OSError, match="no room"):
        write_atomic(file, pieces())
    assert (file.read_text(), os.listdir(file.parent)) == ("old", ["a"])


def test_an_append_with_no_room_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old\n")
    code = (
        f"import resource, fs_append; resource.setrlimit({resource.RLIMIT_FSIZE}, (9, 9)); fs_append.run('a', 'x' * 50)"
    )
    done = run([sys.executable, "-c", code], cwd=tmp_path, env={"PYTHONPATH": STOCK / "tools"})
    assert "no room" in done.stderr
    assert (tmp_path / "a").read_text() == "old\n"


def test_only_a_regular_file_is_replaced(stock):
    os.mkfifo(stock.work / "pipe")
    assert "not a regular file" in stock.error("fs_write", path="pipe", contents="x")
    assert "is a folder" in stock.error("fs_write", path=".", contents="x")
    assert stock.error("fs_write", path="new/", contents="x").startswith("new/ names a folder")


def test_making_a_folder(stock):
    assert stock("fs_mkdir", path="a/b") == "Made a/b."
    assert stock("fs_mkdir", path="a/b") == "a/b is already there."
    assert (stock.work / "a/b").is_dir()


def test_removing_a_folder_lists_it_first(stock):
    stock.write({"old/a.txt": "", "old/deep/b.txt": "", "kept/c.txt": ""})
    (stock.work / "old/link").symlink_to("../kept")
    assert stock("fs_rm", path="old") == "Removed old (3 files)."
    assert stock.questions[0].diff.endswith("@@ 3 files @@\n-old/a.txt\n-old/deep/b.txt\n-old/link\n")
    assert stock.edits == ["old/a.txt", "old/deep/b.txt", "old/link"]
    assert [path.name for path in stock.work.rglob("*")] == ["kept", "c.txt"]


@pytest.mark.parametrize("name", ["link", "link/"])
def test_removing_a_link_leaves_what_it_leads_to(stock, name):
    stock.write({"kept/a.txt": ""})
    (stock.work / "link").symlink_to("kept")
    stock("fs_rm", path=name)
    assert [path.name for path in stock.work.rglob("*")] == ["kept", "a.txt"]


@pytest.mark.parametrize("protected", [".env", ".git", "way-out"])
def test_what_is_protected_goes_only_when_it_is_named(stock, home, protected):
    stock.write({"app/main.py": ""})
    if protected == "way-out":
        (stock.work / "app/way-out").symlink_to(home)
    else:
        stock.write({"app/.env" if protected == ".env" else "app/.git/HEAD": ""})
    assert f"app/{protected}" in stock.error("fs_rm", path="app")
    assert (stock.work / "app/main.py").exists()

    stock("fs_rm", path=f"app/{protected}")
    assert stock.questions[-1].outside
    stock("fs_rm", path="app")
    assert not os.listdir(stock.work) and home.is_dir()


@pytest.mark.parametrize("name", [".", "", "..", "a/..", "~"])
def test_the_working_and_home_folders_are_never_removed(stock, name):
    stock.write({"a/b.txt": ""})
    assert "working or the home folder" in stock.error("fs_rm", path=name)
    assert (stock.work / "a/b.txt").exists()


def test_a_task_list_with_cr_line_ends_and_tasks_as_bullets(stock):
    stock.write({"todo.txt": "todo - eggs\rtodo - rice\r"})
    assert stock("todo_list", path="todo.txt") == "todo - eggs\ntodo - rice\n"
    stock("todo_list", path="todo.txt", tasks="- done - eggs\nRemove - rice\n- tea")
    assert stock.read("todo.txt") == "done - eggs\rtodo - tea\r"


def test_a_task_list(stock):
    assert stock("todo_list", path="todo.txt") == "The list is empty."
    stock.write({"todo.txt": "# Monday\n\n[] - Buy eggs - a dozen\n"})
    stock("todo_list", path="todo.txt", tasks="todo - refactor xyz\nrelease abc\nin progress - call Zoé")
    after = stock(
        "todo_list", path="todo.txt", tasks="[x] - Buy eggs - a dozen\ndone - Refactor xyz\nremove - call zoé"
    )
    assert after == "# Monday\n\n[x] - Buy eggs - a dozen\ndone - Refactor xyz\ntodo - release abc\n"
    assert stock("todo_list", path="todo.txt") == stock.read("todo.txt") == after
    assert "not on the list" in stock.error("todo_list", path="todo.txt", tasks="done - release abc\nremove - nap")
    assert stock.read("todo.txt") == after
