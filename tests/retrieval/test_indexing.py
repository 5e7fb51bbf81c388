import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import run
from toolcrib.retrieval import indexing, service
from toolcrib.system.files import write_atomic


@pytest.fixture(params=["by looking", "by watching"])
def settled(request, library, monkeypatch):
    """Two documents that have been searched often enough for a watch to take over, where there is one."""
    library.write({"docs/a.md": "walrus", "docs/sub/b.md": "seal", "single.md": "otter"}, "docs", "single.md", "later")
    if request.param == "by watching":
        monkeypatch.setattr(indexing, "_MANY_FILES", 0)
    for _ in range(3):
        assert library.sources("walrus") == ["docs/a.md"]
    return library


def test_a_search_notices_an_edit_that_keeps_the_size_and_time(settled):
    path = settled.folder / "docs/a.md"
    before = path.stat()
    path.write_text("beluga")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (settled.sources("beluga"), settled.sources("walrus")) == (["docs/a.md"], [])


@pytest.mark.parametrize("name", ["docs/sub/b.md", "docs/sub/new/c.md", "single.md", "later/d.md"])
def test_a_search_notices_a_written_file(settled, name):
    (settled.folder / name).parent.mkdir(exist_ok=True)
    (settled.folder / name).write_text("beluga")
    assert settled.sources("beluga") == [name]


def test_a_search_notices_what_is_deleted_renamed_or_newly_ignored(settled):
    (settled.folder / "docs/sub").rename(settled.folder / "docs/moved")
    assert settled.sources("seal") == ["docs/moved/b.md"]
    (settled.folder / "docs/a.md").unlink()
    assert settled.sources("walrus") == []
    (settled.folder / ".gitignore").write_text("b.md")
    assert settled.sources("seal") == []


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_search_notices_an_edit_behind_a_link(settled, home, link):
    (home / "far.md").write_text("narwhal")
    link(home / "far.md", settled.folder / "docs/near.md")
    assert settled.sources("narwhal") == settled.sources("narwhal") == ["docs/near.md"]
    (home / "far.md").write_text("beluga")
    assert settled.sources("beluga") == ["docs/near.md"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can say that nothing changed")
@pytest.mark.parametrize("settled", ["by watching"], indirect=True)
def test_of_many_files_only_an_edited_one_is_looked_at(settled, monkeypatch):
    monkeypatch.delattr(indexing, "scan")
    for word in ("beluga", "narwhal"):
        write_atomic(settled.folder / "docs/a.md", word)
        assert settled.sources(word) == ["docs/a.md"]


def test_a_search_notices_a_file_that_became_a_link_to_a_secret(settled):
    (settled.folder / ".env").write_text("beluga")
    (settled.folder / "docs/a.md").unlink()
    (settled.folder / "docs/a.md").symlink_to("../.env")
    assert settled.sources("beluga walrus") == []


def test_only_what_changed_is_indexed(library):
    def progress():
        told = []
        library.index(lambda done, total: told.append((done, total)))
        return told[-1:]

    library.write({f"docs/{n}.md": "text" for n in range(3)})
    assert [progress(), progress()] == [[(3, 3)], []]
    library.write({"docs/1.md": "more text"})
    assert progress() == [(1, 1)]


def test_an_edited_index_answers_as_a_new_one_would(library):
    library.write({"docs/a.md": "# One\nwalrus\n# Two\nwalrus seal", "docs/b.md": "seal"}).index()
    edited = library.write({"docs/a.md": "# New\notter and walrus\n\n# Two\nwalrus seal"}).search("walrus seal")
    assert (edited[0]["heading"], edited[0]["line"]) == ("Two", 4)
    library.index_file.unlink()
    assert library.search("walrus seal") == edited


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"nonsense" * 1000,
        lambda data: data[: len(data) // 2],
        lambda data: data[:16384] + b"\xff" * (len(data) - 16384),
    ],
)
def test_a_damaged_index_is_made_again(library, damage):
    library.write({"docs/a.md": "walrus"}).index()
    library.index_file.write_bytes(damage(library.index_file.read_bytes()))
    assert library.sources("walrus") == ["docs/a.md"]


def test_the_index_is_private(library):
    library.write({"docs/a.md": "walrus"}).index()
    assert library.index_file.stat().st_mode & 0o077 == library.index_file.parent.stat().st_mode & 0o077 == 0


def test_a_cache_that_cannot_be_written_is_a_warning(library, home):
    (home / ".cache").write_text("")
    assert "the index cannot be kept" in library.write({"docs/a.md": "walrus"}).index()


def test_first_searches_at_the_same_time_all_get_the_answer(library):
    library.write({f"docs/{n}.md": f"word{n}" for n in range(20)})
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda _: library.sources("word7")[0], range(6))) == ["docs/7.md"] * 6


KILLED = """
import os, sys, pathlib
from toolcrib.retrieval import indexing, lexical, sources

def add(db, key, text, add=lexical.add):
    add(db, key, text)
    if "fatal" in text:
        os.kill(os.getpid(), 9)

lexical.add, indexing._COMMIT_SECONDS = add, 0
folder = pathlib.Path(sys.argv[1])
indexing.build(sources.Shelf(folder, folder, ("docs",), os.environ), print)
"""


def test_indexing_goes_on_from_where_it_was_killed(library):
    library.write({"docs/a.md": "walrus", "docs/b.md": "# One\nseal\n# Two\nfatal", "docs/c.md": "otter"})
    assert run([sys.executable, "-c", KILLED, library.folder]).returncode == -signal.SIGKILL
    told = []
    library.index(lambda done, total: told.append(total))
    assert told[0] == 2
    assert sorted(library.sources("walrus seal otter")) == ["docs/a.md", "docs/b.md", "docs/c.md"]


def test_searches_go_on_during_a_build(library, monkeypatch):
    monkeypatch.setattr(indexing, "_PATIENCE_SECONDS", 0.01)
    library.write({"docs/a.md": "walrus"}).index()
    library.write({"docs/b.md": "walrus"})
    started, searched = threading.Event(), threading.Event()
    with ThreadPoolExecutor() as pool:
        pool.submit(library.index, lambda *_: (started.set(), searched.wait(20)))
        started.wait()
        hits, problems = service.search(library.shelf, "walrus", 5)
        searched.set()
    assert (len(hits), problems) == (1, [indexing.UNFINISHED])
    assert len(library.search("walrus")) == 2
