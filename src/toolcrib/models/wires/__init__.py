"""Wire formats. Each module turns a request into a body, and a stream of events into a reply; none does any I/O."""

import importlib
import json
import re
from base64 import b64encode
from collections.abc import Generator, Iterable, Iterator
from itertools import count
from typing import Any, Protocol, cast

from toolcrib.models.messages import Call, Delta, Message, Reply, Request, Thought, Usage
from toolcrib.models.providers import PROVIDERS
from toolcrib.spec import Attachment, CribError, Json
from toolcrib.spec.arguments import parse

Reading = Generator[Delta | Thought, None, Reply | None]
"""It returns None if the events end before the reply does."""

MALFORMED = (AttributeError, LookupError, TypeError, ValueError, OverflowError)
"""What reading raises for events that are not in the format."""

TOKEN_LIMIT = "it reached the token limit"
_ODD = re.compile(r"[^A-Za-z0-9_-]")


class Wire(Protocol):
    PATH: str
    LISTING: str
    HISTORY: str
    """The key of the body that holds the messages."""

    def body(self, request: Request) -> Json:
        """All but the `history`, which is to follow whatever this has under that key."""

    def history(self, messages: Iterable[Message], model: str, earlier_calls: int) -> Iterator[Json]:
        """For messages other than the system's."""

    def read(self, events: Iterable[Json], model: str) -> Reading: ...


def load(provider: str) -> Wire:
    return cast(Wire, importlib.import_module(f"{__name__}.{PROVIDERS[provider].wire}"))


def instructions(request: Request) -> str:
    """The system messages as one, since many models take only one, and only at the start."""
    text = "\n\n".join([message.text for message in request.messages if message.role == "system"])
    if request.schema == {} and "json" not in text.lower():
        return f"{text}\n\nReply with one JSON object, and nothing else.".lstrip()
    return text


def opening(request: Request) -> list[Json]:
    """The instructions, as OpenAI's two formats begin a history."""
    return [{"role": "system", "content": text}] if (text := instructions(request)) else []


def call_ids(earlier: int) -> Iterator[str]:
    """Nine letters and digits, which is all that Mistral takes."""
    return (f"call{number:05}" for number in count(earlier + 1))


def presentable(call: Call) -> tuple[str, Json, str]:
    """A past call's name, and its arguments as an object and as text.

    Providers refuse a history with a malformed call, even their own model's.
    """
    try:
        arguments = parse(call.arguments)
    except CribError:
        arguments = {}
    return _ODD.sub("_", call.name)[:64] or "_", arguments, json.dumps(arguments, ensure_ascii=False)


def own_reasoning(message: Message, model: str) -> Any:
    """A message's reasoning data, if this model made it: another would refuse it."""
    return message.reasoning.get("data") if message.reasoning and message.reasoning.get("model") == model else None


def words(value: object) -> str:
    """What the format says is text. A server may send anything."""
    if not isinstance(value, str):
        raise TypeError(f"{type(value).__name__} in place of text")
    return value


def reply(model: str, text: str, calls: list[Call], reasoning: Any, usage: Usage, stopped: str) -> Reply:
    made = () if stopped else tuple(Call(*map(words, call)) for call in calls)  # The last may be half written.
    usage = Usage(*(int(tokens or 0) for tokens in usage[:4]))._replace(cost=usage.cost)
    kept = {"model": model, "data": reasoning} if reasoning and made else None
    return Reply(Message("assistant", (text,) if text else (), made, kept), model, usage, stopped)


def data_url(image: Attachment) -> str:
    return f"data:{image.media_type};base64,{b64encode(image.data).decode()}"
