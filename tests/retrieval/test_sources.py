import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolcrib import retrieval
from toolcrib.retrieval import sources
from toolcrib.spec import CribError
from toolcrib.system import trust

FILES = ["top.md", "docs/a.md", "docs/b.txt", "docs/deep/c.md", "docs/[draft].md", "docs/.hidden.md", ".notes/d.md"]
VISIBLE = ["docs/[draft].md", "docs/a.md", "docs/b.txt", "docs/deep/c.md"]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("./top.md", ["top.md"]),
        ("docs/", VISIBLE),
        ("docs/**", VISIBLE),
        ("*.md", ["top.md"]),
        ("d*/deep", ["docs/deep/c.md"]),
        ("**/[ac].md", ["docs/a.md", "docs/deep/c.md"]),
        ("docs/**/?.{md, txt}", ["docs/a.md", "docs/b.txt", "docs/deep/c.md"]),
        ("docs/[draft].md", ["docs/[draft].md"]),
        ("docs/.hidden.md", ["docs/.hidden.md"]),
        (".notes", [".notes/d.md"]),
        (".", [*VISIBLE, "index.yaml", "top.md"]),
    ],
)
def test_what_an_entry_matches(library, entry, expected):
    assert library.write(dict.fromkeys(FILES, "text"), entry).documents() == expected


def test_a_file_is_indexed_once_however_it_is_reached(library):
    library.write({"docs/z/a.md": "text"}, "docs", "docs/z/a.md", str(library.folder / "docs"))
    (library.folder / "docs/loop").symlink_to(".")
    (library.folder / "docs/zz").symlink_to("z")
    assert (library.index(), library.documents()) == ("", ["docs/z/a.md"])


def test_ones_own_agent_may_read_anywhere(library, home):
    (home / "notes.md").write_text("text")
    library.crib.write({"shared/a.md": "text"})
    library.write({}, "~/*.md", "../../shared")
    assert library.documents() == [str(library.crib.root / "shared/a.md"), str(home / "notes.md")]


@pytest.mark.parametrize(
    "entry", ["missing.md", "docs/*.pdf", "docs/a.md/*", "", "\0", "\ud800", "{a,b}" * 40, "**/" * 40 + "x"]
)
def test_an_entry_that_matches_nothing_is_reported_and_the_rest_goes_on(library, entry):
    library.write({"docs/a.md": "text"}, "docs", entry)
    [problem] = retrieval.check(library.crib.root, library.agent, os.environ)
    assert (problem.message, problem.warning) == (f"the documents entry {entry!r} matches nothing", True)
    assert problem.line == 4 or not entry.isprintable() or not entry
    assert (library.index(), library.documents()) == (str(problem), ["docs/a.md"])


@given(st.lists(st.sampled_from(["docs", "a", ".md", "/", "*", "**", "?", "[", "]", "!", "-", "{a,", "}", "\\", "é"])))
def test_any_pattern_gives_files_or_a_warning(library, pieces):
    library.write(dict.fromkeys(VISIBLE, "text"), "docs/" + "".join(pieces))
    found = sources.scan(library.shelf)
    assert set(found.files) <= set(VISIBLE)
    assert bool(found.files) != bool(found.problems)


def test_pipes_and_broken_links_do_not_stop_the_indexing(library):
    library.write({"docs/a.md": "text"})
    os.mkfifo(library.folder / "docs/pipe.md")
    (library.folder / "docs/broken.md").symlink_to("gone")
    assert "leads to docs/broken.md, which cannot be read" in library.index()
    assert library.documents() == ["docs/a.md"]


def test_ignored_files_are_skipped(library):
    library.crib.write({".git/HEAD": "", ".gitignore": "*.log\r\n!\n"})
    names = ["a.md", "a.log", "out/b.md", "sub/keep.log", "node_modules/c.md"]
    library.write({f"docs/{name}": "text" for name in names})
    library.write({"docs/.gitignore": "/out/\n", "docs/sub/.ignore": "!keep.log"})
    assert library.documents() == ["docs/a.md", "docs/sub/keep.log"]


def test_as_in_git_a_folder_that_is_let_back_in_does_not_let_in_its_ignored_files(library):
    library.write({"docs/.gitignore": "*\n!*/\n!*.md\n", "docs/sub/a.md": "text", "docs/sub/private.txt": "text"})
    assert library.documents() == ["docs/sub/a.md"]
    assert library.write({"docs/.gitignore": "*.txt\n!sub\n"}).documents() == ["docs/sub/a.md"]


def test_an_ignored_folder_that_is_listed_is_read_but_its_ignored_files_are_not(library):
    library.write({".gitignore": "docs/\n*.log", "docs/a.md": "text", "docs/private.log": "text"})
    assert library.documents() == ["docs/a.md"]
    assert library.write({".gitignore": "*"}).documents() == ["docs/a.md", "docs/private.log"]


def test_secrets_are_never_indexed(library):
    names = ["a.md", ".env", "prod.env", "server.key", "id_rsa", "mcp.json"]
    library.write({f"docs/{name}": "text" for name in names}, "docs", "docs/.*", "docs/.env")
    (library.folder / "docs/innocent.md").symlink_to(".env")
    assert "'docs/.env' looks like a file of secrets" in library.index()
    assert library.documents() == ["docs/a.md"]


@pytest.mark.parametrize("source", ["index.yaml", "docs/../index.yaml", "docs/.env", "docs"])
def test_only_a_document_can_be_read(library, source):
    library.write({"docs/a.md": "text", "docs/.env": "KEY=1"})
    with pytest.raises(CribError, match="has no document"):
        library.read(source)


@pytest.mark.parametrize(
    "entry", ["~/diary", "{home}/diary/*.md", "../../../home/diary/day.md", "link", "docs", "l*/*"]
)
def test_an_added_agent_reads_outside_its_folder_only_while_it_is_trusted_to(library, home, entry):
    (home / "diary").mkdir()
    (home / "diary/day.md").write_text("walrus")
    library.mark_as_added().write({"docs/own.md": "seal"}, "docs/own.md", entry.format(home=home))
    (library.folder / "link").symlink_to(home / "diary")
    (library.folder / "docs/link.md").symlink_to(home / "diary/day.md")
    assert f"toolcrib trust --path {home}/diary" in library.index()
    assert library.documents() == ["docs/own.md"]

    trust.change(library.crib.root, "paths", add=[str(home / "diary")])
    assert len(library.search("walrus")) == 1
    trust.change(library.crib.root, "paths", remove=[str(home / "diary")])
    assert library.search("walrus") == []
