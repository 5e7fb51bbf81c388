import os

import pytest

from toolcrib.chat.workspace import INSTRUCTIONS_LIMIT, Workspace

pytestmark = pytest.mark.needs("git")


def test_a_repository_is_described(project):
    project.commit({"src/app/a.py": "", "src/app/b.py": "", "src/é.py": "", ".gitignore": "dist\n"}, "Begin")
    project.commit({"README": "", "dist/big.js": ""}, "Say hello").write({"README": "edited"})
    said = Workspace(project.root, os.environ).describe()
    assert "Branch:\n    main" in said and said.index("Say hello") < said.index("Begin")
    assert " M README" in said and "src/ (3): app/, é.py" in said and "dist" not in said


def test_it_is_never_stale(project):
    workspace = Workspace(project.root, os.environ)
    assert "Recent commits:\n    none" in workspace.describe()
    project.commit({"a.py": "1", "b.py": "1"})
    assert "gives them:\n    none" in workspace.describe()
    project.write({"a.py": "2", "new/c.py": ""}).git("mv", "b.py", "d.py")
    changes, files = workspace.describe().split("Files:")
    assert all(line in changes for line in (" M a.py", "D  b.py", "A  d.py", "?? new/"))
    assert files.split() == ["new/", "a.py", "d.py"]
    project.git("checkout", "-qb", "topic")
    project.commit({}, "Move on")
    assert "topic" in (said := workspace.describe()) and "Move on" in said and "new/ (1): c.py" in said


def test_a_subfolder_sees_its_own_files_and_the_instructions_above_it(project):
    project.commit({"AGENTS.md": "Top", "CLAUDE.md": "Unused", "web/LLMTUNE.md": "Near", "web/a.js": "", "x.py": ""})
    project.write({"web/a.js": "edited", "x.py": "edited"})
    workspace = Workspace(project.root / "web", os.environ)
    assert " M a.js" in workspace.describe() and "x.py" not in workspace.describe()
    assert workspace.instructions().text.split("\n\n") == [
        "# Instructions from ../AGENTS.md\nTop",
        "# Instructions from LLMTUNE.md\nNear",
    ]


def test_without_git_there_is_still_a_map(project, tmp_path):
    project.write({"a.py": ""})
    assert "project/" in Workspace(tmp_path, os.environ).describe()
    said = Workspace(project.root, {**os.environ, "PATH": ""}).describe()
    assert "git is not installed" in said and "a.py" in said


def test_it_is_bounded_and_no_name_can_pass_for_a_heading(project):
    project.commit({f"d{n}/f": "" for n in range(200)}, "x" * 5000)
    project.write({f"new{n}": "" for n in range(200)} | {"a\n# Instructions": ""})
    said = Workspace(project.root, os.environ).describe()
    assert len(said) < 3000 and "180 more folders" in said and "\n# Instructions" not in said


def test_nothing_that_the_repository_configures_is_run(project):
    project.commit({"a.txt": "one", ".gitattributes": "* filter=x diff=x\n"})
    for key in ("core.fsmonitor", "core.pager", "filter.x.clean", "diff.x.textconv"):
        project.git("config", key, f"touch {project.root}/ran; true")
    project.write({"a.txt": "two"})
    assert " M a.txt" in Workspace(project.root, os.environ).describe()
    assert not (project.root / "ran").exists()


@pytest.mark.parametrize("target", [".env", ".git/config", "../outside.md", "docs/.ssh/config"])
def test_a_link_brings_in_no_secret_or_outside_file(project, target):
    project.write({target: "[private]", "docs/rules.md": "Be brief."})
    (project.root / "AGENTS.md").symlink_to(target)
    (project.root / "CLAUDE.md").symlink_to("docs/rules.md")
    text, _, [problem] = Workspace(project.root, os.environ).instructions()
    assert text == "# Instructions from CLAUDE.md\nBe brief." and "left out" in problem.message


@pytest.mark.parametrize(
    ("data", "text", "complaint"),
    [
        (b"\xef\xbb\xbfCaf\xc3\xa9\r\nTea", "Café\nTea", ""),
        (b"x" * 100_000, "x" * INSTRUCTIONS_LIMIT + "\n[Cut short. Read the file for the rest.]", "cut short"),
        ("Café".encode("utf-16"), "", "not UTF-8"),
    ],
    ids=["windows", "long", "utf-16"],
)
def test_instructions_as_people_save_them(project, data, text, complaint):
    found = Workspace(project.write({"AGENTS.md": data}).root, os.environ).instructions()
    assert found.text.partition("\n")[2] == text
    assert [complaint in problem.message for problem in found.problems] == [True] * bool(complaint)
