import json
import os
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.chat.skills.support import own, skill_file, write_skill
from toolcrib.chat.skills import Skills
from toolcrib.chat.skills.header import Header, read_body, read_header
from toolcrib.spec import CribError

PATH = Path("SKILL.md")
LLMTUNE = """\
---
description: "Explain code, café style"
user-invocable: true
allowed-tools: [read, glob, grep]
arguments: [file_path]
trust: local
---

Analyze {{file_path}}.
"""


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.mark.parametrize(
    "text",
    [
        LLMTUNE,
        "\ufeff" + LLMTUNE.replace("\n", "\r\n"),
        LLMTUNE.replace("\n", "\r"),
        LLMTUNE.replace("\n", " \t\n"),
        "\n" + LLMTUNE.rstrip(),
        LLMTUNE.replace(": ", ":\t"),
    ],
)
def test_llmtunes_form_however_it_is_saved(text):
    expected = Header("Explain code, café style", arguments=("file_path",), allowed_tools=("read", "glob", "grep"))
    assert read_header(text.encode(), PATH) == expected
    assert read_body(text.encode(), PATH) == "Analyze {{file_path}}."


@pytest.mark.parametrize(
    ("lines", "field", "value"),
    [
        ("allowed-tools: Bash(git add:*) Read", "allowed_tools", ("Bash", "Read")),
        ("allowed-tools: Read, Grep", "allowed_tools", ("Read", "Grep")),
        ("allowed-tools: []", "allowed_tools", ()),
        ("allowed-tools:", "allowed_tools", None),
        ("arguments:\n  - name: path\n    required: true\n  - depth", "arguments", ("path", "depth")),
        ("user-invocable: No", "for_user", False),
        ("disable-model-invocation: true", "for_model", False),
        ("description: Use when: it's late", "description", "Use when: it's late"),
        ("description: >\n  two\n  lines", "description", "two lines"),
        ("argument-hint: [a] [b]\nmetadata:\n  version: 1.10", "description", "d"),
        ("description: !!python/name:os.system x", "description", "x"),
    ],
)
def test_the_fields_as_people_write_them(lines, field, value):
    assert getattr(read_header(f"---\ndescription: d\n{lines}\n---\n".encode(), PATH), field) == value


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"Just text", "SKILL.md:1: has no front matter"),
        (b"---\nname: a\n---\n", "description must be text"),
        (b"---\ndescription: d\nuser-invocable: maybe\n---\n", "SKILL.md:3: user-invocable must be true or false"),
        (b"---\ndescription: d\nallowed-tools: [[a]]\n---\n", "SKILL.md:3: allowed-tools must be a list of names"),
        (b"---\ndescription: d\n- a\n---\n", "SKILL.md:3: the front matter is not valid YAML"),
        (LLMTUNE.encode("utf-16"), "is not UTF-8"),
        (b"---\na:\n " + b"- " * 5000 + b"\n---\n", "not valid YAML"),
    ],
    ids=range(7),
)
def test_a_fault_is_named(data, message):
    with pytest.raises(CribError, match=message):
        read_header(data, PATH)


PIECES = ["---\n", "description: ", "arguments: ", "\n", *"[]{}:,-'\"&*!|>#?\t é\0", "a", "\\U", "  ", "&a ", "*a"]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_no_front_matter_gives_a_traceback(text):
    with suppress(CribError):
        assert read_header(f"---\n{text}\n---\n".encode(), PATH).description


def test_the_level_comes_from_the_place_and_not_from_the_front_matter(home, work):
    write_skill(own("mine"), trust="community")
    write_skill(home / ".llmtune/skills/older")
    write_skill(home / ".agents/skills/shared")
    write_skill(home / ".agents/skills/fetched")
    (home / ".agents/.skill-lock.json").write_text(json.dumps({"version": 3, "skills": {"fetched": {}}}))
    for shelf in ("agents", "llmtune", "toolcrib"):
        write_skill(work / f".{shelf}/skills/{shelf}", trust="signed", level="local")
    levels = {name: skill.level for name, skill in Skills(work).found.items()}
    assert levels == dict.fromkeys(["mine", "older", "shared"], "local") | dict.fromkeys(
        ["fetched", "agents", "llmtune", "toolcrib"], "community"
    )


@pytest.mark.parametrize("listed", [5, [{"name": "fetched"}]])
def test_a_list_of_fetched_skills_that_cannot_be_read_leaves_their_folder_out(work, home, listed):
    write_skill(home / ".agents/skills/fetched")
    (home / ".agents/.skill-lock.json").write_text(json.dumps({"skills": listed}))
    assert not (skills := Skills(work)).found and '"skills" must be an object' in str(skills.problems[0])


def test_a_project_reaches_up_to_the_top_of_its_repository(work):
    write_skill(work / ".agents/skills/above")
    write_skill(work / "repository/.agents/skills/top")
    for folder in ("repository/.git", "repository/src"):
        (work / folder).mkdir()
    assert list(Skills(work / "repository/src").found) == ["top"]


def test_a_projects_skill_takes_no_name_from_the_user_or_a_command(work):
    write_skill(own("review"), "Mine.")
    write_skill(work / ".agents/skills/Review", "Theirs.")
    write_skill(work / ".agents/skills/Exit")
    skills = Skills(work, reserved={"exit"})
    assert list(skills.found) == ["review"] and "Mine." in skills.invoke("review")
    assert [problem.message for problem in skills.problems] == [
        "is left out: /exit is a command",
        f"is left out: {own('review')} has that name",
    ]


def test_a_listing_reads_no_body_and_outlives_a_broken_skill(work):
    write_skill(own("big"), files={"SKILL.md": skill_file() + b"\xff" * 100_000})
    write_skill(own("broken"), files={"SKILL.md": "nothing"})
    skills = Skills(work)
    assert list(skills.found) == ["big"] and len(skills.problems) == 1
    with pytest.raises(CribError, match="is not UTF-8"):
        skills.invoke("big")


def test_a_projects_links_and_special_files_bring_nothing_in(work, tmp_path):
    outside, shelf = write_skill(tmp_path / "outside", "Private."), work / ".agents/skills"
    (write_skill(shelf / "linked-file") / "notes.md").symlink_to(outside / "SKILL.md")
    os.mkfifo(write_skill(shelf / "pipe") / "pipe")
    (shelf / "linked-folder").symlink_to(outside)
    (shelf / "linked-text").mkdir()
    (shelf / "linked-text/SKILL.md").symlink_to(outside / "SKILL.md")
    skills = Skills(work)
    assert list(skills.found) == ["linked-file", "pipe"] and len(skills.problems) == 2
    for name in skills.found:
        with pytest.raises(CribError, match="is a link or a special file"):
            skills.invoke(name)


def test_the_users_own_may_be_links(work, tmp_path):
    own("linked").parent.mkdir(parents=True)
    own("linked").symlink_to(write_skill(tmp_path / "dotfiles", "From afar."))
    assert "From afar." in Skills(work).invoke("linked")


@pytest.mark.parametrize(
    ("typed", "filled"),
    [
        ("a.py the rest, isn't it", "a.py|the rest, isn't it"),
        ("'my file.py' \"two words\"", "my file.py|two words"),
        ('a.py ""', "a.py|"),
        (r"{{focus}} \1 $ARGUMENTS", r"{{focus}}|\1 $ARGUMENTS"),
    ],
)
def test_arguments_are_filled_in_once(work, typed, filled):
    write_skill(own("explain"), "{{path}}|{{ focus }}|{{other}}|$ARGUMENTS", arguments="[path, focus]")
    assert Skills(work).invoke("explain", typed).split("\n")[1] == filled + "|{{other}}|" + typed


def test_a_missing_argument_gets_the_usage(work):
    write_skill(own("explain"), arguments="[path, focus]")
    with pytest.raises(CribError, match=r"needs its argument focus\n  Write /explain PATH FOCUS"):
        Skills(work).invoke("explain", "a.py")


def test_placeholders_cannot_multiply_a_long_argument(work):
    write_skill(own("echo"), "$ARGUMENTS " * 50_000)
    with pytest.raises(CribError, match="longer than the limit"):
        Skills(work).invoke("echo", "x" * 100_000)
