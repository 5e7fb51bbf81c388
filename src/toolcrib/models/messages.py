"""What is said to a model and what it says back, in no provider's format."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from toolcrib.spec import Attachment, Json, Tool

Role = Literal["system", "user", "assistant", "tool"]
Part = str | Attachment


class Call(NamedTuple):
    """A tool call. It has no id: the results that follow a message answer its calls in order."""

    name: str
    arguments: str = "{}"
    """As the model wrote them, which need not be JSON."""


class Message(NamedTuple):
    role: Role
    parts: tuple[Part, ...] = ()
    calls: tuple[Call, ...] = ()
    reasoning: Json | None = None
    """What the model that made the calls needs back with them: `{"model": NAME, "data": ...}`."""

    @property
    def text(self) -> str:
        if len(self.parts) == 1 and isinstance(only := self.parts[0], str):  # Nearly always, and three times as fast.
            return only
        return "".join([part for part in self.parts if isinstance(part, str)])


class Request(NamedTuple):
    model: str
    """As `provider:name`."""
    messages: Sequence[Message]
    tools: Sequence[Tool] = ()
    fields: Mapping[str, Any] = {}
    """More for the request's body, such as `temperature`."""
    schema: Json | None = None
    """The JSON Schema of the reply; an empty one asks for any JSON object."""


class Usage(NamedTuple):
    input_tokens: int = 0
    """All of them, cached or not."""
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    cost: float | None = None
    """In US dollars, if the provider says."""


class Delta(NamedTuple):
    """The next piece of a reply's text."""

    text: str


class Thought(NamedTuple):
    """The next piece of what a model shows of its reasoning."""

    text: str


class Reply(NamedTuple):
    message: Message
    model: str
    usage: Usage = Usage()
    stopped: str = ""
    """Why the provider stopped the reply before the model had finished it, if it did."""
