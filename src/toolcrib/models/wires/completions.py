"""OpenAI's chat completions, as the many compatible servers speak it."""

import json
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from toolcrib.models import wires
from toolcrib.models.messages import Call, Delta, Message, Part, Request, Thought, Usage
from toolcrib.spec import CribError, Json
from toolcrib.spec.dialects import declare

PATH = "/chat/completions"
LISTING = "/models"
HISTORY = "messages"

_STOPS = {"length": wires.TOKEN_LIMIT, "content_filter": "a content filter stopped it", "error": "the provider failed"}
# Gemini refuses a call without its own signature, such as one typed by hand, unless it has this one.
_UNSIGNED = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}


def body(request: Request) -> Json:
    provider, _, name = request.model.partition(":")
    made: Json = {"model": name, "messages": wires.opening(request), "stream": True}
    if provider != "mistral":  # It sends usage anyway, and refuses fields that it does not know.
        made["stream_options"] = {"include_usage": True}
    if request.tools:
        made["tools"] = declare(request.tools, "openai")
    if request.schema:
        made["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": request.schema}}
    elif request.schema is not None:
        made["response_format"] = {"type": "json_object"}
    return {**made, **request.fields}


def history(messages: Iterable[Message], model: str, earlier_calls: int) -> Iterator[Json]:
    ids, unanswered = wires.call_ids(earlier_calls), deque[str]()
    images: list[Part] = []
    for message in messages:
        if message.calls:
            calling = _calling(message, model, ids)
            unanswered += [call["id"] for call in calling["tool_calls"]]
            yield calling
        elif message.role == "tool":
            yield {"role": "tool", "tool_call_id": unanswered.popleft(), "content": message.text}
            images += [part for part in message.parts if not isinstance(part, str)]
            if images and not unanswered:  # A result cannot hold an image in this format.
                yield {"role": "user", "content": _content(("The images of those results:", *images))}
                images = []
        else:
            yield {"role": message.role, "content": _content(message.parts)}


def _calling(message: Message, model: str, ids: Iterator[str]) -> Json:
    kept = wires.own_reasoning(message, model) or {}
    extras = iter(kept.get("calls", ()))
    calls = []
    for name, _, arguments in map(wires.presentable, message.calls):
        function = {"name": name, "arguments": arguments}
        extra = next(extras, _UNSIGNED if model.startswith("gemini:") else {})
        calls.append({"id": next(ids), "type": "function", "function": function, **extra})
    return {**kept.get("message", {}), "role": "assistant", "content": message.text or None, "tool_calls": calls}


def _content(parts: tuple[Part, ...]) -> str | list[Json]:
    if len(parts) == 1 and isinstance(parts[0], str):
        return parts[0]
    return [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "image_url", "image_url": {"url": wires.data_url(part)}}
        for part in parts
    ]


def read(events: Iterable[Json], model: str) -> wires.Reading:
    text: list[str] = []
    pieces: dict[str, list[Any]] = {"reasoning_content": [], "reasoning_details": [], "tool_calls": []}
    finish, usage = "", Usage()
    for event in events:
        if counted := event.get("usage"):
            usage = _usage(counted)
        for choice in (event.get("choices") or ())[:1]:
            if error := choice.get("error"):
                raise CribError(f"{model} failed part way: {error.get('message')}")
            finish, delta = choice.get("finish_reason") or finish, choice.get("delta") or {}
            if thought := delta.get("reasoning") or delta.get("reasoning_content"):
                yield Thought(wires.words(thought))
            if said := _text(delta.get("content") or delta.get("refusal") or ""):
                text.append(said)
                yield Delta(said)
            for key, gathered in pieces.items():
                if piece := delta.get(key):
                    gathered += piece if isinstance(piece, list) else [piece]
    if not finish:
        return None
    calls, extras = _calls(pieces["tool_calls"])
    reasoning = {
        "reasoning_content": "".join(pieces["reasoning_content"]),
        "reasoning_details": _details(pieces["reasoning_details"]),
    }
    fields = {key: value for key, value in reasoning.items() if value}
    kept = {"message": fields, "calls": extras} if fields or any("extra_content" in x for x in extras) else None
    return wires.reply(model, "".join(text), calls, kept, usage, _STOPS.get(finish, ""))


def _usage(counted: Json) -> Usage:
    numbers = {**counted, **(counted.get("prompt_tokens_details") or {})}
    tokens = [numbers.get(f"{kind}_tokens", 0) for kind in ("prompt", "completion", "cached", "cache_write")]
    return Usage(*tokens)._replace(cost=cost if isinstance(cost := counted.get("cost"), int | float) else None)


def _text(content: str | list[Json]) -> str:
    """Mistral's reasoning models send a list of parts."""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _calls(pieces: list[Json]) -> tuple[list[Call], list[Json]]:
    """The calls that pieces add up to, and what else came with each. Gemini gives no index, or 0 for all."""
    groups: list[list[Json]] = []
    latest: dict[int | None, list[Json]] = {}
    for piece in pieces:
        group = latest.get(index := piece.get("index"))
        named = (piece.get("function") or {}).get("name")
        if group is None or (named and (index is None or piece.get("id") not in (None, "", group[0].get("id")))):
            groups.append(group := [])
            latest[index] = group
        group.append(piece)
    calls = []
    for group in groups:
        functions = [piece.get("function") or {} for piece in group]
        written = [function.get("arguments") or "" for function in functions]
        arguments = "".join(part if isinstance(part, str) else json.dumps(part) for part in written)
        calls.append(Call(next((f["name"] for f in functions if f.get("name")), ""), arguments or "{}"))
    return calls, [{k: p[k] for p in group for k in ("id", "extra_content") if p.get(k)} for group in groups]


def _details(pieces: list[Json]) -> list[Json]:
    """OpenRouter's reasoning blocks, put together again, since a signature covers a whole block."""
    blocks: dict[object, list[Json]] = {}
    for place, piece in enumerate(pieces):
        blocks.setdefault(place if "data" in piece else (piece.get("type"), piece.get("index")), []).append(piece)
    whole = []
    for block in blocks.values():
        merged = {key: value for piece in block for key, value in piece.items() if value not in (None, "")}
        texts = {key: "".join(piece.get(key) or "" for piece in block) for key in ("text", "summary") if key in merged}
        whole.append(merged | texts)
    return whole
