"""What happens in a turn, in the order that it happens."""

from collections.abc import Iterable
from typing import NamedTuple

from toolcrib.models import Call, Delta, Reply, Thought
from toolcrib.spec import Json, Result


class Called(NamedTuple):
    """A call is about to run. Results come in the order of their calls."""

    call: Call


class Returned(NamedTuple):
    call: Call
    result: Result


Event = Delta | Thought | Reply | Called | Returned
"""A `Reply` or a `Returned` has been saved by the time that it is seen."""


def final_text(events: Iterable[Event]) -> str:
    """Run a turn to its end, for the last thing that the model says."""
    return ["", *(event.message.text for event in events if isinstance(event, Reply) and event.message.text)][-1]


def as_json(event: Event) -> Json:
    match event:
        case Delta(text) | Thought(text):
            return {"event": "text" if isinstance(event, Delta) else "thought", "text": text}
        case Reply(message, model, usage):
            return {"event": "reply", "text": message.text, "model": model, "usage": usage._asdict()}
        case Called(call):
            return {"event": "call", **call._asdict()}
        case Returned(call, result):
            return {"event": "result", "name": call.name, "text": result.text, "outcome": result.outcome}
