"""One turn for a program: messages or a chat file in; text, JSON or messages out."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from typing import Any, Literal

from toolcrib.chat.conversation import Conversation, Options
from toolcrib.chat.events import Event, Returned, final_text
from toolcrib.chat.prompt import Prompt
from toolcrib.chat.templates import Processor, Resolver
from toolcrib.chat.transcript import Transcript
from toolcrib.crib import Crib
from toolcrib.models import Call, Delta, Message, Reply
from toolcrib.runtime.caller import Caller
from toolcrib.spec import CribError, Json, Problem, Tool


def file2run(
    crib: Crib,
    caller: Caller,
    filename: str | PathLike[str] | None = None,
    *,
    messages: Iterable[Json] = (),
    system: str = "",
    user: str = "",
    variables: Mapping[str, str] = {},
    model: str = "",
    agent: str = "",
    tools: Sequence[Tool] = (),
    resolvers: Sequence[Resolver] = (),
    processors: Mapping[str, Processor] = {},
    save: bool = False,
    response: Literal["content", "json", "messages"] = "content",
    stream: bool = False,
) -> Any:
    """Run a conversation until the model answers.

    It is the file, then `messages`, then `system` and `user`. The last two are templates; `messages` and the values
    of `variables` stay text, so that is where other people's words belong.

    Returns the answer's text, that text read as JSON, or the new messages. With `stream`, it returns an iterator: of
    the new messages if those were asked for, and otherwise of pieces of text.
    """
    if response not in ("content", "json", "messages"):
        raise CribError(f"response must be content, json or messages, not {response!r}")
    path = caller.folder / filename if filename else None
    if path and not save and not path.exists():
        raise CribError(Problem("does not exist", path))
    options = Options(model, agent, tools, _as_json if response == "json" else None, resolvers, processors)
    caller = caller._replace(variables={**caller.variables, **{name: str(text) for name, text in variables.items()}})
    chat = Conversation(crib, caller, Transcript(path, save=save), options)
    chat.add(*map(_message_from, messages))
    events = chat.send(user, system=[system])
    if response == "messages":
        return _messages(events) if stream else list(_messages(events))
    if stream:
        return (event.text for event in events if isinstance(event, Delta))
    text = final_text(events)
    try:
        return json.loads(text) if response == "json" else text
    except ValueError:
        raise CribError(f"the model's answer is not JSON: {text[:200]}") from None


def _as_json(prompt: Prompt) -> Prompt:
    return prompt._replace(model=prompt.model._replace(schema=prompt.model.schema or {}))


def _messages(events: Iterable[Event]) -> Iterator[Json]:
    for event in events:
        if isinstance(event, Reply):
            calls = [{"type": "function", "function": call._asdict()} for call in event.message.calls]
            yield {"role": "assistant", "content": event.message.text, **({"tool_calls": calls} if calls else {})}
        elif isinstance(event, Returned):
            yield {"role": "tool", "content": event.result.text}


def _message_from(given: Json) -> Message:
    match {"content": None, "tool_calls": None, **given}:
        case {
            "role": "system" | "user" | "assistant" | "tool" as role,
            "content": str() | None as text,
            "tool_calls": list() | None as calls,
        }:
            return Message(role, (text or "",), tuple(map(_call_from, calls or ())))
    raise CribError(f"a message needs a role (system, user, assistant or tool) and text content: {str(given)[:200]}")


def _call_from(given: object) -> Call:
    match given:
        case {"function": {"name": str(name), "arguments": str(arguments)}}:
            return Call(name, arguments)
    raise CribError(f"a tool call needs a function with a name, and arguments as text: {str(given)[:200]}")
