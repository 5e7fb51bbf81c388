import pytest

from tests.scripted import call
from toolcrib.chat.memory import FILE_LIMIT


@pytest.fixture
def note(desk, model, open_assistant):
    """Have the model write to memory, and get the result."""
    desk.answer = "yes"

    def written(tool="project_memory", topic="decisions", folder=desk.work, **arguments):
        model.will(call(tool, topic=topic, **arguments), "Noted.")
        list(open_assistant(folder).turn("Remember"))
        return model.results()[-1]

    return written


@pytest.mark.needs("git")
def test_a_projects_notes_stay_in_it_and_the_users_go_everywhere(note, model, open_assistant, project, tmp_path):
    note(folder=project.root, text="Uses @tabs and @{ | sh date }.")
    note("user_memory", "preferences", text="Likes tea.")
    for folder, is_inside in [(project.root / "src", True), (tmp_path / "other" / "project", False)]:
        folder.mkdir(parents=True)
        model.will("Hello.")
        list(open_assistant(folder).turn("Hello"))
        [told] = model.said("system")
        assert "Likes tea." in told and ("Uses @tabs and @{ | sh date }." in told) == is_inside


def test_notes_are_added_replaced_and_forgotten(note, open_assistant):
    assert note(text="Use SQLite.").endswith("+- Use SQLite.")
    note(text="Ship on Fridays.")
    assert "already" in note(text="Use SQLite.")
    assert note(text="Postgres", replaces="SQLite").endswith("-- Use SQLite.\n+- Use Postgres.")
    assert "matches 0" in note(text="", replaces="Mondays")
    note(text="", replaces="Ship on Fridays.")
    assert "limit" in note(text="x" * FILE_LIMIT) and "error" in note(topic="../../trust", text="x")
    [kept] = open_assistant().memory.notes()
    assert kept.path.read_text() == "- Use Postgres.\n" and kept.path.stat().st_mode & 0o077 == 0


def test_nothing_is_written_without_a_yes(note, desk, open_assistant):
    desk.answer = "always"
    note(text="Fine.")
    desk.answer = "no"
    assert "refused" in note("user_memory", text="A project's secret.")
    assert [kept.scope for kept in open_assistant().memory.notes()] == ["project"]


def test_a_file_edited_by_hand_is_bounded_and_a_bad_one_is_reported(open_assistant):
    assistant = open_assistant()
    (folder := assistant.memory.folders["user"]).mkdir(parents=True)
    (folder / "preferences.md").write_bytes(b"\xef\xbb\xbfTea\r\n" + b"x" * 100_000)
    (folder / "decisions.md").write_bytes("é".encode("utf-16"))
    assert [problem.message[:12] for problem in assistant.look_around()] == ["is cut short", "is not UTF-8"]
    assert "\nTea\nx" in assistant.sections["Memory"] and len(assistant.sections["Memory"]) < FILE_LIMIT + 100
    assert assistant.look_around() == []
