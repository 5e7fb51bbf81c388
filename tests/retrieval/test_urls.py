import os
import socket

import pytest

from toolcrib import retrieval
from toolcrib.retrieval.urls import internet
from toolcrib.system import trust


def page(body, **headers):
    return 200, {"content-type": "text/html", **headers}, body.encode()


def test_a_page_is_fetched_by_builds_and_not_by_searches(library, site):
    url, site.pages["/zoo"] = f"{site.url}/zoo", page("<h1>Zoo</h1><p>A walrus")
    assert library.write({}, url).index() == ""
    site.pages["/zoo"] = page("<p>A seal")
    [hit] = library.search("walrus")
    assert (hit["source"], hit["heading"], library.read(url)) == (url, "Zoo", "# Zoo\n\nA walrus\n")
    assert retrieval.check(library.crib.root, library.agent, os.environ) == []
    assert len(site.requests) == 1
    library.index()
    assert (library.sources("seal"), library.sources("walrus")) == ([url], [])


def test_a_search_with_no_index_tries_each_page_once(library, site):
    site.pages["/zoo"] = page("walrus")
    library.write({}, f"{site.url}/zoo", f"{site.url}/gone")
    assert library.sources("walrus") == library.sources("walrus") == [f"{site.url}/zoo"]
    assert len(site.requests) == 2


def test_an_unchanged_page_is_not_sent_again(library, site):
    site.pages["/"] = lambda request: (304, {}, b"") if request.headers["if-none-match"] else page("walrus", etag='"1"')
    assert library.write({}, site.url).index() == library.index() == ""
    assert site.requests[1].headers["if-none-match"] == '"1"'
    assert library.sources("walrus") == [site.url]


def test_a_page_that_cannot_be_had_keeps_its_last_copy(library, site):
    site.pages["/"] = page("walrus")
    library.write({}, site.url).index()
    site.pages["/"] = (503, {}, b"Come back later")
    assert f"{site.url!r} cannot be read: the server answered 503" in library.index()
    site.shutdown()
    site.server_close()
    assert "Its last copy is searched" in library.index()
    assert library.sources("walrus") == [site.url]
    assert library.write({}, "docs").sources("walrus") == []


def test_redirects_and_the_headers_charset_are_followed(library, site):
    site.pages["/"] = (302, {"location": "/new"}, b"")
    site.pages["/new"] = (200, {"content-type": "text/html; charset=latin1"}, b"<meta charset=koi8-r>caf\xe9")
    assert library.write({}, site.url).search("cafe")[0]["text"] == "café"


def test_a_malformed_url_is_a_warning(library):
    assert "'http://[' cannot be read" in library.write({}, "http://[").index()


def test_sites_are_not_crawled(library, site):
    assert "List each page by its URL" in library.write({}, f"{site.url}/**").index()


def test_a_redirect_loop_is_a_warning(library, site):
    site.pages["/"] = (302, {"location": "/"}, b"")
    assert "redirects without end" in library.write({}, site.url).index()


@pytest.fixture
def added(library):
    """An agent that came from someone else, and is trusted."""
    trust.change(library.crib.root, "tools", add=["librarian:*"])
    return library.mark_as_added()


@pytest.fixture
def loopback_is_public(monkeypatch):
    monkeypatch.setattr(internet, "is_public", lambda address: str(address) == "127.0.0.1")


def test_an_added_agent_has_its_pages_only_while_it_is_trusted(library, site, loopback_is_public):
    site.pages["/"] = page("walrus")
    trust.change(library.crib.root, "tools", add=["*"])
    assert "toolcrib trust librarian:search_documents" in library.mark_as_added().write({}, site.url).index()
    assert (library.sources("walrus"), site.requests) == ([], [])
    trust.change(library.crib.root, "tools", add=["librarian:search_documents"])
    assert library.sources("walrus") == [site.url]
    trust.change(library.crib.root, "tools", remove=["librarian:search_documents"])
    assert library.sources("walrus") == []


def test_a_name_is_looked_up_once_and_each_redirect_is_checked(added, site, loopback_is_public, monkeypatch):
    asked, real = [], socket.getaddrinfo

    def resolve(name, *rest, **options):
        if name == "zoo.invalid":
            asked.append(name)
            name = "127.0.0.1" if len(asked) == 1 else "127.0.0.2"
        return real(name, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    site.pages["/"] = (302, {"location": "/again"}, b"")
    host = f"zoo.invalid:{site.server_port}"
    assert "zoo.invalid is at 127.0.0.2, which is not a public address" in added.write({}, f"http://{host}").index()
    assert [request.headers["host"] for request in site.requests] == [host]


def test_an_added_agent_reaches_this_machine_only_while_its_folder_is_trusted(library, added, site):
    site.pages["/"] = page("walrus")
    assert f"toolcrib trust --path {library.folder}" in library.write({}, site.url).index()
    assert site.requests == []
    trust.change(library.crib.root, "paths", add=[str(library.folder)])
    assert (library.index(), library.sources("walrus")) == ("", [site.url])
    trust.change(library.crib.root, "paths", remove=[str(library.folder)])
    assert "not a public address" in library.index()
    assert library.sources("walrus") == []
