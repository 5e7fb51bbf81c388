import pytest

from tests.scripted import call
from toolcrib.chat.undo import TURNS_KEPT, Journal
from toolcrib.spec import CribError


@pytest.fixture
def journal(tmp_path):
    return Journal(tmp_path / "undo")


@pytest.fixture
def file(tmp_path):
    (tmp_path / "a.txt").write_text("first")
    return tmp_path / "a.txt"


def edit(journal, path, text):
    journal.will_edit({"path": str(path)})
    path.write_text(text)
    journal.settle()


def test_the_file_tools_edits_are_taken_back_exactly(desk, model, open_assistant):
    desk.write({"run.sh": b"\xef\xbb\xbfone\r\n", "old/data.bin": b"\0\xff"})
    (desk.work / "run.sh").chmod(0o751)
    (desk.work / "old/link").symlink_to("data.bin")
    desk.answer = "yes"
    writes = (
        call("fs_write", path=path, contents=text) for path, text in [("run.sh", "2"), ("run.sh", "3"), ("n", "")]
    )
    model.will(*writes, call("fs_rm", path="old"), "Done.", "A turn with no edits.")
    assistant = open_assistant()
    list(assistant.turn("Go"))
    list(assistant.turn("Well?"))
    assert sorted(path.name for path in desk.work.iterdir()) == ["n", "run.sh"]

    restored, left = open_assistant().journal.undo()
    assert len(restored) == 4 and not left and not (desk.work / "n").exists()
    assert (desk.work / "run.sh").read_bytes() == b"\xef\xbb\xbfone\r\n"
    assert (desk.work / "run.sh").stat().st_mode & 0o777 == 0o751
    assert (desk.work / "old/link").is_symlink() and (desk.work / "old/link").read_bytes() == b"\0\xff"


def test_what_a_command_did_after_an_edit_is_not_lost(desk, model, open_assistant):
    desk.answer = "yes"
    model.will(call("fs_write", path="a", contents="1\n"), call("execute_command", command="echo 2 >> a"), "Done.")
    list((assistant := open_assistant()).turn("Go"))
    assert assistant.journal.undo().left == {desk.work / "a": "it has changed since"}
    assert (desk.work / "a").read_text() == "1\n2\n"


def test_each_undo_goes_back_a_turn(journal, file):
    for number in range(TURNS_KEPT + 5):
        edit(journal, file, str(number))
        journal.end_turn()
    seen = [file.read_text() for _ in iter(journal.undo, None)]
    assert seen == [str(number) for number in range(TURNS_KEPT + 3, 3, -1)]


@pytest.mark.parametrize("edited_again", [False, True])
def test_a_file_that_has_changed_is_left_alone_and_its_copy_kept(journal, file, edited_again):
    edit(journal, file, "the model's")
    edit(journal, other := file.with_name("b.txt"), "new")
    file.write_text("mine")
    if edited_again:
        edit(journal, file, "mine, edited")
    journal.end_turn()
    restored, left = journal.undo()
    assert restored == [other] and file.read_text().startswith("mine") and journal.undo() is None
    with open(left[file].rpartition(" is in ")[2]) as copy:
        assert copy.read() == "first"


def test_an_edit_that_a_kill_cut_short_is_not_guessed_at(journal, file, tmp_path):
    journal.will_edit({"path": str(file)})
    file.write_text("whose?")
    assert "killed" in Journal(tmp_path / "undo").undo().left[file] and file.read_text() == "whose?"


def test_a_folder_that_became_a_link_is_not_written_through(journal, tmp_path):
    (tmp_path / "in").mkdir()
    edit(journal, tmp_path / "in/a", "made")
    (tmp_path / "in").rename(tmp_path / "out")
    (tmp_path / "in").symlink_to("out")
    assert journal.undo().left and (tmp_path / "out/a").exists()


def test_an_edit_that_cannot_be_kept_is_refused(file):
    with pytest.raises(CribError, match="no copy can be kept"):
        Journal(file / "undo").will_edit({"path": str(file)})
