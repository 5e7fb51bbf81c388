import http.server
import json
import os
import threading

import pytest

from toolcrib import retrieval
from toolcrib.retrieval import database, service
from toolcrib.retrieval.sources import Shelf
from toolcrib.spec import Agent


class Library:
    """An agent with documents, driven in this process."""

    def __init__(self, crib):
        self.crib, self.folder, self.entries = crib, crib.root / "agents/librarian", ("docs",)
        self.write({}, "docs")

    def write(self, files, *entries):
        self.entries = entries or self.entries
        listing = "".join(f"  - {json.dumps(entry)}\n" for entry in self.entries)
        files = {"index.yaml": f"name: Librarian\ndocuments:\n{listing}", **files}
        self.crib.write({f"agents/librarian/{name}": content for name, content in files.items()})
        return self

    def mark_as_added(self):
        self.crib.write({"added.json": '{"added": {"agents/librarian": {}}}'})
        return self

    @property
    def agent(self):
        return Agent("librarian", self.folder, "Librarian", documents=self.entries)

    @property
    def shelf(self):
        return Shelf(self.crib.root, self.folder, self.entries, os.environ)

    @property
    def index_file(self):
        return database.location(self.folder, os.environ)

    def index(self, progress=lambda done, total: None):
        """The warnings, as one text."""
        problems = retrieval.index(self.crib.root, self.agent, os.environ, progress)
        assert all(problem.warning for problem in problems)
        return "\n".join(map(str, problems))

    def documents(self):
        return retrieval.documents(self.crib.root, self.agent, os.environ)

    def read(self, source):
        return retrieval.read_document(self.crib.root, self.agent, source, os.environ)

    def search(self, query, k=5):
        return service.search(self.shelf, query, k)[0]

    def sources(self, query):
        return [hit["source"] for hit in self.search(query)]


@pytest.fixture
def library(crib):
    return Library(crib)


@pytest.fixture
def site():
    """A web server. Each of its `pages` is (status, headers, body), or a function from the request to that."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def answer(self):
            self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
            server.requests.append(self)
            page = server.pages.get(self.path, (404, {}, b""))
            status, headers, body = page(self) if callable(page) else page
            self.send_response(status)
            for name, value in {**headers, "content-length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = do_HEAD = answer

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages, server.requests, server.url = {}, [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()
