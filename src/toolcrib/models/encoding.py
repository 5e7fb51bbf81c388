"""A request's body as bytes. A step's history is mostly the last step's, so only its new end is encoded."""

import json
from typing import NamedTuple

from toolcrib.models import wires
from toolcrib.models.messages import Message, Request
from toolcrib.spec import CribError, Problem


class _History(NamedTuple):
    model: str
    messages: list[Message]
    calls: int = 0
    items: bytes = b""


class Encoder:
    def __init__(self) -> None:
        self._last = _History("", [])

    def encode(self, request: Request) -> bytes:
        wire = wires.load(request.model.partition(":")[0])
        try:
            body, history = wire.body(request), self._history(wire, request)
        except wires.MALFORMED as error:
            message = f"the conversation cannot be put in the format of {request.model} ({error!r})"
            raise CribError(Problem(message, fix="If a `reasoning` comment was edited, delete it.")) from None
        items = _joined(_json(body.pop(wire.HISTORY))[1:-1], history.items)
        return b'{"%s":[%s],%s' % (wire.HISTORY.encode(), items, _json(body)[1:])

    def _history(self, wire: wires.Wire, request: Request) -> _History:
        last, messages = self._last, [message for message in request.messages if message.role != "system"]
        new = messages[len(last.messages) :]
        # Anything but a reply may belong in one turn with what went before it.
        is_apart = not new or new[0].role == "assistant"
        if not (is_apart and request.model == last.model and messages[: len(last.messages)] == last.messages):
            last, new = _History(request.model, []), messages
        items = _joined(last.items, _json(list(wire.history(new, request.model, last.calls)))[1:-1])
        self._last = _History(request.model, messages, last.calls + sum(len(message.calls) for message in new), items)
        return self._last


def _joined(*lists: bytes) -> bytes:
    return b",".join(filter(None, lists))


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")
