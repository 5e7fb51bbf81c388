"""Asking a model, listing models, and choosing one when none is named."""

import socket
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, suppress
from functools import cached_property
from urllib.parse import urlsplit

from toolcrib.models import providers, wires, worker
from toolcrib.models.encoding import Encoder
from toolcrib.models.messages import Delta, Reply, Request, Thought
from toolcrib.models.providers import PROVIDERS, Endpoint
from toolcrib.spec import CribError, Json, Problem
from toolcrib.system import settings, workers
from toolcrib.system.home import Env

NOT_SET_UP = Problem(
    "no model is set up",
    fix="""Do one of these:
    toolcrib login openai        (or anthropic, gemini, openrouter, mistral, groq, llmtune)
    toolcrib login compatible --url URL
    start Ollama or llama.cpp's llama-server on this machine""",
)


class Cancelled(CribError):
    """The caller gave up."""


class Models:
    """The models that one environment can reach. `dotenv` is the crib's `.env`."""

    def __init__(self, env: Env, dotenv: Mapping[str, str] = {}) -> None:
        self.env, self.dotenv = env, dotenv
        self._encoder = Encoder()

    def endpoint(self, provider: str) -> Endpoint:
        return providers.endpoint(provider, self.env, self.dotenv)

    def available(self) -> Iterator[Endpoint]:
        """The providers that are set up, then the local ones that are running."""
        for name, provider in PROVIDERS.items():
            endpoint = self.endpoint(name)
            if name == "openai" and endpoint.url == self.endpoint("compatible").url != provider.url:
                continue  # OPENAI_BASE_URL names some other server, which may well lack the Responses API.
            if _is_listening(endpoint.url) if provider.local else endpoint.source:
                yield endpoint

    @cached_property
    def default(self) -> str:
        if chosen := settings.load(self.env)["model"]:
            return providers.full_name(chosen)
        for endpoint in self.available():
            provider = PROVIDERS[endpoint.provider]
            if provider.default:
                return f"{endpoint.provider}:{provider.default}"
            try:
                if names := [name for name in self.names(endpoint) if "embed" not in name]:
                    return names[0]
            except CribError:
                if not provider.local:  # Any program might be on a local one's port.
                    raise
        raise CribError(NOT_SET_UP)

    def names(self, endpoint: Endpoint) -> list[str]:
        """The models that a provider says it has."""
        [answer] = self._events(endpoint, wires.load(endpoint.provider).LISTING, None, lambda: False)
        try:
            return [f"{endpoint.provider}:{model['id'].removeprefix('models/')}" for model in answer["listed"]["data"]]
        except (AttributeError, KeyError, TypeError):
            raise CribError(f"{endpoint.provider} did not answer with a list of models") from None

    def stream(
        self, request: Request, cancelled: Callable[[], bool] = lambda: False
    ) -> Generator[Delta | Thought | Reply, None, None]:
        """A reply as it is written, and last of all whole. A reply that breaks off is an error."""
        provider = request.model.partition(":")[0]
        wire = wires.load(provider)
        body = self._encoder.encode(request)
        with closing(self._events(self.endpoint(provider), wire.PATH, body, cancelled)) as events:
            try:
                reply = yield from wire.read(events, request.model)
            except wires.MALFORMED as error:
                raise CribError(f"{provider} sent a reply that is not in its format ({error!r})") from None
        if reply is None:
            raise CribError(Problem(f"{provider}'s reply broke off before its end", fix="Try again."))
        yield reply

    def warm_up(self, model: str) -> None:
        """Have the SDK loaded before it is needed, which takes a second or so. Nothing is sent."""
        with suppress(CribError):
            list(self._events(self.endpoint(model.partition(":")[0]), "", None, lambda: False))

    def _events(
        self, endpoint: Endpoint, path: str, body: bytes | None, cancelled: Callable[[], bool]
    ) -> Generator[Json, None, None]:
        name, provider = endpoint.provider, PROVIDERS[endpoint.provider]
        if not endpoint.source and not provider.local:
            how = f"`, or set {provider.prefix}_API_KEY" if provider.url else " --url URL`, or set OPENAI_BASE_URL"
            raise CribError(Problem(f"{name} is not set up", fix=f"Run `toolcrib login {name}{how}."))
        if not providers.is_key(endpoint.key):  # The SDK's own error would repeat it.
            raise CribError(f"the key for {name} (from {endpoint.source}) has a space or a character that no key has")
        sdk = "anthropic" if provider.wire == "anthropic" else "openai"
        job = {"provider": name, "url": endpoint.url, "key": endpoint.key, "sdk": sdk, "path": path, "body": body}
        for batch in self._batches(job):
            if cancelled():
                raise Cancelled("cancelled")
            yield from batch["events"]

    def _batches(self, job: Json) -> Iterator[Json]:
        request = {**job, "surroundings": worker.surroundings(self.env)}
        for batch in workers.ask(worker.__name__, request, self.env, wait=True):
            # A resident that was started behind another proxy, say, cannot serve this caller.
            yield from worker.handle(job) if "unsuited" in batch else [batch]


def _is_listening(url: str) -> bool:
    """A quick look, which saves loading an SDK to learn that nothing is there."""
    try:
        parts = urlsplit(url)
        socket.create_connection((parts.hostname, parts.port or socket.getservbyname(parts.scheme)), 0.5).close()
    except (OSError, ValueError):
        return False
    return True
