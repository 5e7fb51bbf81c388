import os
import shutil
import sys

import fs_glob
import fs_grep
import pytest
from _globs import gitignore, matcher
from _walk import files
from hypothesis import given
from hypothesis import strategies as st

from tests.support import Folder, run
from toolcrib.system.files import STOCK

PROJECT = {
    ".gitignore": "\ufeffbuild/\r\n*.log\r\n!keep.log\r\n/src/made.py\r\n!\r\n",
    ".env": "TODO=secret\n",
    ".git/config": "TODO secret\n",
    ".github/ci.yml": "# TODO ci\n",
    "a.log": "TODO log\n",
    "build/out.py": "TODO built\n",
    "keep.log": "TODO kept\n",
    "photo.png": b"TODO\0\n",
    "src/app.py": "\ufeffone\r\n# TODO Zoé\r\nthree\r\nfour\r\nfive\r\ntodo(x)",
    "src/made.py": "TODO made\n",
    "src/server.key": "TODO secret\n",
    "src/web/.gitignore": "*.min.js\n",
    "src/web/app.min.js": "TODO small\n",
    "src/web/app.ts": "// TODO web\n",
}


@pytest.fixture
def project(stock, home):
    stock.write(PROJECT)
    (home / "diary.txt").write_text("TODO secret\n")
    (stock.work / "way-out").symlink_to(home)
    (stock.work / "diary.txt").symlink_to(home / "diary.txt")
    return stock


@pytest.fixture(params=[pytest.param("ripgrep", marks=pytest.mark.needs("rg")), "python"])
def engine(request, monkeypatch):
    if request.param == "python":
        monkeypatch.setenv("PATH", os.devnull)


def note(what):
    return f"\n[Left out: {what}. Name one as the path, and the user is asked.]"


def found(result):
    return result.partition("\n[Left out")[0]


def test_listing_a_folder(project):
    names = ".github/\n.gitignore\na.log\nbuild/\nkeep.log\nphoto.png\nsrc/"
    assert project("fs_ls") == names + note("way-out/, 2 protected paths")
    assert project("fs_ls", path="src", limit=2).startswith("app.py\nmade.py\n[There are more than these 2.")
    assert "not a folder" in project.error("fs_ls", path="a.log")


def test_an_approved_outside_folder_still_keeps_its_secrets(project, home):
    (home / ".netrc").write_text("TODO\n")
    assert found(project("fs_glob", pattern="*", path="~")) == str(home / "diary.txt")
    assert project.questions[0].outside


def test_a_name_that_is_not_utf8(stock, engine):
    stock.write({os.fsdecode(b"caf\xe9"): b"x \xe9\n"})
    assert stock("fs_ls") == stock("fs_glob", pattern="*") == "caf\\xe9"
    assert stock("fs_grep", pattern="^x") == "caf\\xe9:1:x \\xe9"


def test_finding_files_by_name(project):
    assert found(project("fs_glob", pattern="*.{py,ts,key,txt}")) == "src/app.py\nsrc/web/app.ts"
    assert found(project("fs_glob", pattern="*.py", path="src")) == "src/app.py"
    assert found(project("fs_glob", pattern="*.py", include_ignored=True)) == "build/out.py\nsrc/app.py\nsrc/made.py"
    assert found(project("fs_glob", pattern="config", include_ignored=True)) == "No files match config."
    assert "must be relative" in project.error("fs_glob", pattern="../*")


@pytest.mark.parametrize(
    ("glob", "fitting"),
    [
        ("*.py", "a.py src/b.py src/c/d.py"),
        ("**/*.py", "a.py src/b.py src/c/d.py"),
        ("./*.py", "a.py"),
        ("src/*", "src/b.py"),
        ("src/", "src/b.py src/c/d.py src/c/[id].ts"),
        ("src/**/[bd].{p{y,x},c}", "src/b.py src/c/d.py"),
        ("{a.py,src/b.py}", "a.py src/b.py"),
        ("!*.py", "src/c/[id].ts"),
        ("*.c, *.ts", "src/c/[id].ts"),
        ("[[]id].ts", "src/c/[id].ts"),
    ],
)
def test_globs(glob, fitting):
    assert list(filter(matcher(glob), ["a.py", "src/b.py", "src/c/d.py", "src/c/[id].ts"])) == fitting.split()


@given(st.text("*?[]!{},/\\a.-", max_size=30))
def test_any_glob_is_used_or_explained(tmp_path, glob):
    (tmp_path / ("a" * 100)).touch()
    try:
        assert fs_glob.run(glob, str(tmp_path))
    except ValueError as error:
        assert "The pattern" in str(error)


@given(st.text("*?[]!^#/\\ a-z\n", max_size=30))
def test_any_gitignore_is_read(text):
    assert gitignore(f"{text}\nlast")("a/" * 20 + "last") is True


def test_searching_a_project(project, engine):
    assert found(project("fs_grep", pattern="TODO")).splitlines() == [
        ".github/ci.yml:1:# TODO ci",
        "keep.log:1:TODO kept",
        "src/app.py:2:# TODO Zoé",
        "src/web/app.ts:1:// TODO web",
    ]
    assert found(project("fs_grep", pattern="secret", include_ignored=True)) == "No matches."
    assert found(project("fs_grep", pattern="TODO", path="src", glob="*.py")) == "src/app.py:2:# TODO Zoé"
    assert found(project("fs_grep", pattern="made", include_ignored=True, glob="src/*.py")) == "src/made.py:1:TODO made"
    assert not project.questions


def test_what_is_left_out_is_said_whether_or_not_it_matches(project, engine):
    project.write({"mine/tools.txt": "", "mine/tools/a.py": "secret\n"})
    expected = "No matches." + note("mine/tools/, 3 protected paths")
    assert project("fs_grep", pattern="secret") == project("fs_grep", pattern="absent") == expected
    assert project("fs_grep", pattern="secret", path="mine/tools") == "mine/tools/a.py:1:secret"
    assert project.questions[0].outside


def test_gitignore_counts_outside_a_repository_too(project, engine):
    shutil.rmtree(project.work / ".git")
    assert found(project("fs_grep", pattern="log|built|small|kept", glob="*.{log,py,js}")) == "keep.log:1:TODO kept"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"pattern": "^one$"}, "1:one"),
        ({"pattern": "ZOÉ$", "ignore_case": True}, "2:# TODO Zoé"),
        ({"pattern": "o(x", "literal": True}, "6:todo(x)"),
        ({"pattern": "# T", "literal": True}, "2:# TODO Zoé"),
        ({"pattern": "(?<=f)i"}, "5:five"),
        ({"pattern": "--version"}, "No matches."),
        ({"pattern": "one|x", "context": 1}, "1:one\n2-# TODO Zoé\n--\n5-five\n6:todo(x)"),
        ({"pattern": "^f", "limit": 2}, "4:four\n5:five"),
        (
            {"pattern": "^f", "limit": 1},
            "4:four\n[There are more than these 1. Narrow the search, or raise the limit.]",
        ),
    ],
)
def test_searching_a_file(project, engine, arguments, expected):
    assert fs_grep.run(path=str(project.work / "src/app.py"), **arguments) == expected


def test_odd_files_give_the_same_lines_either_way(stock, engine):
    stock.write({"cr": "a\rb x\r", "utf16": "x\n".encode("utf-16"), "z": "x\n"})
    assert stock("fs_grep", pattern="x") == "cr:2:b x\nz:1:x"
    stock.write({"holed.log": "a\n" * 40_000 + "\0\0\0\nx\n"})
    assert stock("fs_grep", pattern="x", path="holed.log") == "40002:x"


@pytest.mark.needs("rg")
def test_a_pattern_that_ripgrep_refuses_is_still_searched_for(stock):
    stock.write({"a": "xx\nxy\n"})
    assert stock("fs_grep", pattern=r"(x)\1") == "a:1:xx"


def test_a_pattern_of_two_lines_is_an_error_rather_than_no_match():
    for pattern in ("a\nb", r"a\nb"):
        with pytest.raises(ValueError, match="within one line"):
            fs_grep.run(pattern, text="a\nb")
    assert fs_grep.run(r"[^\n]\\n\n?", text=r"a\n") == r"a\n"


@pytest.mark.needs("bwrap")
def test_with_no_channel_what_is_mounted_read_only_is_left_out(tmp_path):
    """As in a container."""
    Folder(tmp_path, tmp_path).write({"app/.env": "x=1", "app/.ssh/id": "x", "app/main.py": "x"})
    code = """if True:
        import fs_glob, fs_grep, fs_ls, fs_rm
        print(fs_ls.run("app"), fs_glob.run("*", "app"), fs_grep.run("x", "app"), sep="\\n")
        fs_rm.run("app")
    """
    mounts = ["--dev-bind", "/", "/", "--ro-bind", os.devnull, tmp_path / "app/.env"]
    mounts += ["--ro-bind", tmp_path / "home", tmp_path / "app/.ssh"]
    done = run(["bwrap", *mounts, sys.executable, "-c", code], cwd=tmp_path, env={"PYTHONPATH": STOCK / "tools"})
    ending = note("app/.ssh/, 1 protected path") + "\n"
    assert done.stdout == ending.join(["main.py", "app/main.py", "app/main.py:1:x", ""])
    assert "Nothing was removed" in done.stderr and (tmp_path / "app/main.py").exists()


def test_names_that_look_like_options(stock, engine):
    stock.write({"-": "x\n", "--files": "x\n"})
    assert stock("fs_grep", pattern="x") == "-:1:x\n--files:1:x"


def test_a_long_line_is_cut_around_its_match(stock, engine):
    stock.write({"bundle.js": "a" * 5000 + "needle" + "b" * 5000})
    assert stock("fs_grep", pattern="needle") == f"bundle.js:1:…{'a' * 100}needle{'b' * 394}…"


def test_searching_given_text(stock):
    assert stock("fs_grep", pattern="an", text="apple\r\nbanana\r\nmango") == "banana\nmango"
    assert stock("fs_grep", pattern="an", text="") == "No matches."


@pytest.mark.parametrize("pattern", ["print(", "[[:alpha:]]"])
def test_a_bad_pattern_is_explained(stock, pattern):
    assert "not a Python regular expression" in stock.error("fs_grep", pattern=pattern)


RULES = st.lists(
    st.sampled_from(
        ["a", "a/", "/a", "*.x", "b/*", "b/**", "**/a", "a/b", "*", "*/", "[!a]", "?.[w-y] ", "\\a", "b/**/c*"]
    ),
    max_size=3,
)


@pytest.mark.needs("git")
@given(RULES, RULES, RULES, RULES)
def test_what_is_ignored_is_what_git_ignores(tmp_path, outer, outer_kept, inner, inner_kept):
    if not (tmp_path / ".git").exists():
        run(["git", "init", "-q", "."], cwd=tmp_path, check=True)
        for name in ["c.x", "a/b", "a/c.x", "a/a/c", "b/a/b", "b/a/c.x", "b/b/a", "b/c"]:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()
    (tmp_path / ".gitignore").write_text("\n".join([*outer, *(f"!{rule}" for rule in outer_kept)]))
    (tmp_path / "b/.gitignore").write_text("\n".join([*(f"!{rule}" for rule in inner_kept), *inner]))
    expected = run(["git", "ls-files", "--others", "--exclude-standard"], cwd=tmp_path).stdout.split()
    assert sorted(files(tmp_path)) == sorted(expected)
