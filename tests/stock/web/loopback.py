"""A web server on loopback that stands in for a service, and the stock's scripts as functions."""

import importlib
import json
import socket
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from toolcrib.system.files import STOCK

TOOLS = STOCK / "tools"
KEY = "k3y/with+odd=signs-0123456789"
CALLS = {
    "fetch_url_via_jina": {"url": "https://example.com"},
    "generate_image": {"prompt": "A cat", "path": "cat.png"},
    "get_current_weather": {"location": "Lisbon"},
    **{
        name: {"query": "cats"} for name in ("geocode_place", "search_arxiv", "search_wikipedia", "search_wolframalpha")
    },
    **{f"web_search_{name}": {"query": "cats"} for name in ("brave", "openai", "perplexity", "searxng", "tavily")},
}
"""Each tool that asks a web API, and arguments for it."""


def load(name):
    if str(TOOLS) not in sys.path:
        sys.path.append(str(TOOLS))
    return importlib.import_module(name)


class Say(NamedTuple):
    """A reply. A body that is neither text nor bytes is sent as JSON."""

    body: object = ""
    status: int = 200
    headers: dict = {}  # noqa: RUF012

    def __call__(self, handler):
        body = self.body if isinstance(self.body, str | bytes) else json.dumps(self.body)
        data = body.encode() if isinstance(body, str) else body
        handler.start(self.status, {"Content-Length": len(data), **self.headers})
        handler.wfile.write(data)


def page(body, kind="text/html", **headers):
    return Say(body, headers={"Content-Type": kind, **{k.replace("_", "-"): v for k, v in headers.items()}})


def redirect(location, **headers):
    return Say(status=302, headers={"Location": location, **headers})


def drip(handler):
    """A reply that never ends, but is never silent for long."""
    handler.start(200, {})
    while not handler.server.stopping.wait(0.02):
        handler.wfile.write(b" ")


def flood(status=200, **headers):
    def reply(handler):
        handler.start(status, headers)
        while not handler.server.stopping.is_set():
            handler.wfile.write(b"x" * 65536)

    return reply


def hang_up(handler):
    handler.connection.shutdown(socket.SHUT_RDWR)


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))


class Server(ThreadingHTTPServer):
    """Gives its replies in turn, and the last one ever after."""

    def __init__(self, host="127.0.0.1", tls=None):
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.port = self.server_address[1]
        self.url = f"http{'s' if tls else ''}://{f'[{host}]' if ':' in host else host}:{self.port}"
        self.replies, self.requests, self.stopping = [Say()], [], threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def will(self, *replies):
        self.replies = [reply if callable(reply) else Say(reply) for reply in replies]

    @property
    def request(self):
        """The one request that there was."""
        [request] = self.requests
        return request


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, replies = urlsplit(self.path), self.server.replies
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, body))
        with suppress(OSError):
            (replies.pop(0) if replies[1:] else replies[0])(self)

    do_POST = do_GET

    def start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass
