"""The HTTP side of a model request, through the official SDKs, which are slow to load and so are kept in a worker.

It deals in plain JSON. The SDKs' typed methods would cost 30 ms a step in a long conversation, and would drop fields
that compatible servers add.
"""

import os
import queue
import socket
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from toolcrib.models.providers import PROVIDERS, shown
from toolcrib.spec import CribError, Json, Problem
from toolcrib.system.home import Env

_HEARTBEAT = 0.05
_LISTING_SECONDS = 10
_loading = threading.Lock()


def surroundings(env: Env) -> dict[str, str]:
    """The variables that the SDKs read for themselves."""
    ends = ("_PROXY", "_CUSTOM_HEADERS", "SSL_CERT_FILE", "SSL_CERT_DIR", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID")
    return {name: env[name] for name in env if name.upper().endswith(ends)}


def handle(request: Json) -> Iterator[Json]:
    """Batches of the provider's events. An empty one comes now and then, so that a caller can give up at any time."""
    if "surroundings" in request and request["surroundings"] != surroundings(os.environ):
        yield {"unsuited": True}
        return
    exchange = _Exchange(request)
    threading.Thread(target=exchange.run, daemon=True).start()
    try:
        while True:
            batch = []
            with suppress(queue.Empty):
                batch.append(exchange.events.get(timeout=_HEARTBEAT))
                while True:
                    batch.append(exchange.events.get_nowait())
            yield {"events": [event for event in batch if isinstance(event, dict)]}
            if batch and batch[-1] is None:
                return
            if batch and isinstance(batch[-1], Exception):
                raise _explain(batch[-1], request)
    finally:
        exchange.abandon()


class _Exchange:
    """One request, read on a thread of its own. Its events end with None or an exception."""

    def __init__(self, request: Json) -> None:
        self.request = request
        self.events: queue.SimpleQueue[Json | Exception | None] = queue.SimpleQueue()
        self.abandoned = False
        self.connection: socket.socket | None = None

    def run(self) -> None:
        try:
            self._read(**self.request)
        except Exception as error:
            self.events.put(error)
        else:
            self.events.put(None)

    def _read(self, provider: str, sdk: str, url: str, key: str, path: str, body: bytes | None, **_: object) -> None:
        with _loading:
            client, stream_class = _client(provider, sdk, url, key)
        if not path:
            return
        if body is None:
            self.events.put({"listed": client.get(path, cast_to=object, options={"timeout": _LISTING_SECONDS})})
            return
        with client.post(path, content=body, cast_to=object, stream=True, stream_cls=stream_class) as stream:
            self.connection = stream.response.extensions["network_stream"].get_extra_info("socket")
            try:
                while not self.abandoned and (event := next(stream, None)) is not None:
                    self.events.put(event)
            finally:
                self.connection = None

    def abandon(self) -> None:
        """Hang up, which is what stops the provider from generating and billing."""
        self.abandoned = True
        if connection := self.connection:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


@lru_cache(maxsize=16)
def _client(provider: str, sdk: str, url: str, key: str) -> tuple[Any, Any]:
    # Given no key, an SDK would look for one in this process's environment.
    key = key or "none"
    if sdk == "anthropic":
        import anthropic

        return anthropic.Anthropic(base_url=url, api_key=key), anthropic.Stream[object]
    import openai

    client = openai.OpenAI(base_url=url, api_key=key)
    if PROVIDERS[provider].prefix != "OPENAI":
        # The SDK has read these from OPENAI_ variables, which may hold a gateway's key, and has no switch against that.
        client.organization, client.project, client._custom_headers = None, None, {}
    return client, openai.Stream[object]


def _explain(error: Exception, request: Json) -> CribError:
    provider, status = request["provider"], getattr(error, "status_code", 200)
    said = getattr(error, "body", None)
    while said and isinstance(said, list | dict):
        said = said[0] if isinstance(said, list) else said.get("error") or said.get("message") or str(said)
    if status != 200:
        message = f"{provider} answered {status}: {said or error}"
    elif said:
        message = f"{provider} failed part way: {said}"
    else:
        message = f"the connection to {provider} at {shown(request['url'])} failed: {error.__cause__ or error}"
    fixes = {
        401: f"Give it a key for this address with `toolcrib login {provider}`.",
        404: f"`toolcrib models {provider}` lists its models.",
        429: "Wait and try again, or check the account's limits and credit.",
    }
    message = message.replace(request["key"], "[key]") if len(request["key"]) > 7 else message
    return CribError(Problem(message[:1000], fix=fixes.get(status, "")))
