import os
import socket
import ssl
import traceback

import pytest
import trustme

from tests.stock.web.loopback import KEY, TOOLS, Server, load
from toolcrib.languages.tags import read_tags


@pytest.fixture(autouse=True)
def direct(monkeypatch):
    """No proxy or other setting from outside."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith(("WEB_", "EMAIL_", "SSL_CERT_")):
            monkeypatch.delenv(name)


@pytest.fixture
def server():
    with Server() as server:
        yield server


@pytest.fixture
def closed_port():
    """A port of our own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def certified(tmp_path, monkeypatch):
    """Makes a server's TLS context for a name, signed by an authority that the tools trust."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))

    def context_for(name):
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(name).configure_cert(context)
        return context

    return context_for


class Script:
    """A stock script, called in this process."""

    def __init__(self, name):
        self.run = load(name).run

    def error(self, *arguments, **named):
        """The message of a call that must fail, in our own words and with no key even in its traceback."""
        with pytest.raises((load("_service").ServiceError, ValueError, LookupError, OSError)) as caught:
            self.run(*arguments, **named)
        assert not isinstance(caught.value, KeyError | IndexError | UnicodeError)
        assert KEY[-10:] not in "".join(traceback.format_exception(caught.value))
        return str(caught.value)


@pytest.fixture
def settings(server):
    """The variables for a script: its defaults, a key wherever one goes, and `server` for every base URL."""

    def of(name):
        lines = (TOOLS / f"{name}.py").read_text().splitlines()
        meta, _ = read_tags(enumerate(line[1:] for line in lines if line.startswith("#")), TOOLS)
        env = {variable.name: variable.default for variable in meta.env if variable.default}
        for variable in meta.env:
            if variable.name.endswith("_BASE_URL"):
                env[variable.name] = server.url
            elif variable.name.endswith(("_KEY", "_TOKEN", "_PASS", "_API_ID")):
                env[variable.name] = KEY
        return env

    return of


@pytest.fixture
def script(settings, tmp_path, monkeypatch):
    """Gives a stock script with its `settings` and any others, in an empty working folder."""
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")

    def prepared(name, **env):
        for variable, value in {"LLM_TOOL_CACHE_DIR": tmp_path / "cache" / name, **settings(name), **env}.items():
            monkeypatch.setenv(variable, str(value))
        return Script(name)

    return prepared
