"""From outside: the function that an agent gets, and the command."""

import json

import pytest

GUIDE = "# Guide\n\n## Refunds\nA refund takes 14 days.\n\n## Building\nPass -march or --force. Café.\n"


@pytest.fixture
def built(library):
    return library.write({"docs/guide.md": GUIDE}).crib.build()


def test_an_agent_with_documents_gets_a_function(built):
    assert built.declarations("librarian")["search_documents"]["parameters"]["required"] == ["query"]
    [hit] = json.loads(built.call("librarian:search_documents", {"query": "How long do refunds take?", "k": "1"}))
    assert (hit["source"], hit["heading"], hit["line"]) == ("docs/guide.md", "Guide > Refunds", 1)
    assert built.call("librarian:search_documents", {"query": "walrus"}) == "[]"


def test_the_command_shows_passages_with_their_places(built):
    shown = built.toolcrib("search", "librarian", "café", env={"LANG": "C", "LC_ALL": "C"}).stdout
    assert shown == "docs/guide.md:6  Guide > Building\n    ## Building\n    Pass -march or --force. Café.\n"


@pytest.mark.parametrize("words", [["-march"], ["--force"], ["--", "-k", "pass"], ["force", "AND", '"pass']])
def test_any_text_is_a_query(built, words):
    hits = json.loads(built.toolcrib("search", "--json", "librarian", "-k", "1", *words).stdout)
    assert [hit["line"] for hit in hits] == [6]


def test_a_document_cannot_drive_the_terminal(built, library):
    library.write({"docs/a.md": "walrus \x1b[2J"})
    assert "walrus \\x1b[2J" in built.toolcrib("search", "librarian", "walrus").stdout


def test_an_agent_without_documents_is_named(crib):
    done = crib.build({"agents/plain/index.yaml": "name: Plain"}).toolcrib("search", "plain", "walrus")
    assert (done.returncode, done.stdout) == (1, "")
    assert "plain/index.yaml: lists no documents" in done.stderr


@pytest.mark.slow
def test_a_warm_search_sees_each_edit(built, library, warm):
    for word in ("walrus", "seal", "otter", "beluga"):
        library.write({"docs/a.md": word})
        assert json.loads(built.call("librarian:search_documents", {"query": word}))[0]["text"] == word
