"""From a conversation's entries to what a model is sent, and from what comes back to entries."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from toolcrib.chat.chatfile import Entry
from toolcrib.chat.templates.expansion import Expanded
from toolcrib.chat.templates.references import literal
from toolcrib.chat.templates.values import IMAGES, Model
from toolcrib.models import Call, Message, Request, Role
from toolcrib.models.messages import Part
from toolcrib.spec import Attachment, CribError, Json, Problem, Result, Tool
from toolcrib.system import files
from toolcrib.system.home import Env, state_dir

# What the grammar has no place for is kept in comments, which other readers of the format pass over.
_REASONING = "reasoning v1 "
_IMAGE = re.compile(r"image v1 ([0-9a-f]+\.(png|jpeg|webp|gif))")
_SPEAKERS: dict[str, Role] = {"system": "system", "user": "user", "assistant": "assistant", "audio": "assistant"}
_NOT_RUN = Message("tool", (Result.failure("cancelled", "This call has no result: it may not have run.").text,))


class Prompt(NamedTuple):
    """What the next step works from."""

    messages: Sequence[Message]
    tools: dict[str, Tool]
    """By the name that the model knows. No other tool can run."""
    model: Model
    pending: tuple[Call, ...] = ()
    """Calls at the end that have no result yet."""

    def instructed(self, *texts: str) -> "Prompt":
        """With more instructions, after those that it opens with."""
        start = next((n for n, message in enumerate(self.messages) if message.role != "system"), len(self.messages))
        added = (Message("system", (text,)) for text in texts if text)
        return self._replace(messages=[*self.messages[:start], *added, *self.messages[start:]])

    def request(self, model: str) -> Request:
        tools = [tool._replace(name=name) for name, tool in self.tools.items()]
        messages = self.messages if self.model.last is None else _tail(self.messages, self.model.last)
        return Request(model, messages, tools, self.model.fields, self.model.schema)


class Assembly(NamedTuple):
    """Messages in which every call is followed by a result, but for those pending at the end."""

    source: Sequence[Expanded] = ()
    messages: Sequence[Message] = ()
    pending: tuple[Call, ...] = ()


def assemble(source: Sequence[Expanded], path: Path | None, env: Env, last: Assembly | None = None) -> Assembly:
    """A step's entries are mostly those of the `last`, whose messages are then kept."""
    if last is None or source[: len(last.source)] != last.source:
        last = Assembly()
    messages, pending = list(last.messages), deque(last.pending)
    calls = defaultdict[int, list[Call]](list)
    images: list[Message] = []

    def give_up() -> None:
        messages.extend([_NOT_RUN] * len(pending))
        pending.clear()

    for entry, parts in source[len(last.source) :]:
        role = entry.role
        if entry.call:
            if not messages or messages[-1].role != "assistant":
                give_up()
                messages.append(Message("assistant"))
            calls[len(messages) - 1].append(entry.call)
            pending.append(entry.call)
        elif role == "tool_result":
            if not pending:
                raise CribError(Problem("this tool_result has no tool_call above it to answer", path, entry.line))
            messages.append(Message("tool", tuple(parts)))
            pending.popleft()
        elif role == "comment" and messages:
            is_calling = bool(pending) and messages[-1].role == "assistant"
            messages[-1] = _annotated(messages[-1], entry.text, is_calling, env)
        elif role in _SPEAKERS and (content := _content(entry, parts)):
            if role != "system":
                give_up()
            elif shown := tuple(part for part in content if not isinstance(part, str)):
                images.append(Message("user", shown))  # No provider takes an image from the system.
            messages.append(Message(_SPEAKERS[role], content))
        elif role == "user" and entry.text:  # It named only a tool or a model, but it is a later message.
            give_up()
    for place, made in calls.items():
        messages[place] = messages[place]._replace(calls=(*messages[place].calls, *made))
    return Assembly(source, images[::-1] + messages, tuple(pending))


def entries_for(message: Message, env: Env) -> list[Entry]:
    """Entries that read back as this message. Its text stays text."""
    if message.role in ("system", "user"):
        entries = [Entry("system" if message.role == "system" else "user", literal(message.text))]
    elif message.role == "tool":
        entries = [Entry("tool_result", message.text)]
    else:
        entries = [Entry("assistant", message.text)] if message.text else []
        entries += [Entry("tool_call", "", call=call) for call in message.calls]
    if message.reasoning:
        entries.append(Entry("comment", _REASONING + json.dumps(message.reasoning).replace("@", "\\u0040")))
    for image in message.parts:
        if isinstance(image, Attachment) and (kind := image.media_type.removeprefix("image/")) in IMAGES.values():
            name = f"{files.digest(image.data)}.{kind}"
            files.write_atomic(state_dir(env) / "images" / name, image.data, private=True)
            entries.append(Entry("comment", f"image v1 {name}"))
    return entries


def _content(entry: Entry, parts: list[Part]) -> tuple[Part, ...]:
    if entry.role == "audio":  # Its first line names the sound, and the rest is the transcript.
        return tuple(filter(None, [entry.text.partition("\n")[2]]))
    if entry.speaker and entry.role == "user":
        parts = [f"{entry.speaker}: ", *parts]
    if len(parts) == 1:
        return (parts[0],) if parts[0] else ()
    joined: list[Part] = []
    for is_text, neighbours in groupby(parts, lambda part: isinstance(part, str)):
        run = list(neighbours)
        joined += ["".join(map(str, run))] if is_text else run
    return tuple(part for part in joined if not isinstance(part, str) or part.strip())


def _annotated(message: Message, comment: str, is_calling: bool, env: Env) -> Message:
    if is_calling and comment.startswith(_REASONING):
        try:
            reasoning: Json = dict(json.loads(comment.removeprefix(_REASONING)))
        except (ValueError, TypeError, RecursionError):
            return message
        return message._replace(reasoning=reasoning)
    if (image := _IMAGE.fullmatch(comment)) and (path := state_dir(env) / "images" / image[1]).exists():
        return message._replace(parts=(*message.parts, Attachment(f"image/{image[2]}", files.read_bytes(path))))
    return message


def _tail(messages: Sequence[Message], count: int) -> list[Message]:
    """The system's messages and the last few others, with no result parted from its call."""
    others = [message for message in messages if message.role != "system"]
    starts = [place for place, message in enumerate(others) if message.role != "tool"]
    start = next((place for place in starts if place >= len(others) - count), max(starts, default=0))
    return [message for message in messages if message.role == "system"] + others[start:]
