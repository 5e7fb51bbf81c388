"""Anthropic's messages."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from toolcrib.models import wires
from toolcrib.models.messages import Call, Delta, Message, Part, Request, Thought, Usage
from toolcrib.spec import Json
from toolcrib.spec.dialects import declare

PATH = "/v1/messages"
LISTING = "/v1/models?limit=1000"
HISTORY = "messages"

_MAX_TOKENS = 32_000
_STOPS = {
    "max_tokens": wires.TOKEN_LIMIT,
    "model_context_window_exceeded": "it filled the model's context",
    "refusal": "the model refused",
    "schema_enforcement_failed": "it did not fit the schema",
}


def body(request: Request) -> Json:
    made: Json = {"model": request.model.partition(":")[2], "messages": _opening(request), "stream": True}
    # Every step sends the whole conversation again, and a cached part costs a tenth.
    made |= {"max_tokens": _MAX_TOKENS, "cache_control": {"type": "ephemeral"}}
    if system := wires.instructions(request):
        made["system"] = system
    if request.tools:
        made["tools"] = declare(request.tools, "anthropic")
    if request.schema:
        made["output_config"] = {"format": {"type": "json_schema", "schema": request.schema}}
    for name, value in request.fields.items():
        if name == "reasoning_effort":
            made["output_config"] = {**made.get("output_config", {}), "effort": value}
        else:
            made[name] = value
    return made


def _opening(request: Request) -> list[Json]:
    """The first turn must be the user's."""
    first = next(_turns((message for message in request.messages if message.role != "system"), request.model, 0), None)
    return [] if first and first[0] == "user" else [{"role": "user", "content": _blocks(("Begin.",))}]


def history(messages: Iterable[Message], model: str, earlier_calls: int) -> Iterator[Json]:
    """Turns that alternate."""
    for role, neighbours in groupby(_turns(messages, model, earlier_calls), itemgetter(0)):
        yield {"role": role, "content": [block for _, blocks in neighbours for block in blocks]}


def _turns(messages: Iterable[Message], model: str, earlier_calls: int) -> Iterator[tuple[str, list[Json]]]:
    calls, results = wires.call_ids(earlier_calls), wires.call_ids(earlier_calls)
    for message in messages:
        blocks = [*(wires.own_reasoning(message, model) or ()), *_blocks(message.parts)]
        if message.role == "tool":
            blocks = [{"type": "tool_result", "tool_use_id": next(results), "content": blocks}]
        for name, arguments, _ in map(wires.presentable, message.calls):
            blocks.append({"type": "tool_use", "id": next(calls), "name": name, "input": arguments})
        if blocks:
            yield "assistant" if message.role == "assistant" else "user", blocks


def _blocks(parts: tuple[Part, ...]) -> list[Json]:
    blocks: list[Json] = []
    for part in parts:
        if not isinstance(part, str):
            source = {"type": "base64", "media_type": part.media_type, "data": b64encode(part.data).decode()}
            blocks.append({"type": "image", "source": source})
        elif part.strip():
            blocks.append({"type": "text", "text": part})
    return blocks


def read(events: Iterable[Json], model: str) -> wires.Reading:
    blocks: dict[int, Json] = {}
    pieces: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
    counted: Json = {}
    stop, ended = "", False
    for event in events:
        match event.get("type"):
            case "message_start":
                counted |= event["message"].get("usage") or {}
            case "content_block_start":
                blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                for key, piece in event["delta"].items():
                    pieces[event["index"], key].append(piece)
                    if key in ("text", "thinking"):
                        yield (Delta if key == "text" else Thought)(wires.words(piece))
            case "message_delta":
                stop = event["delta"].get("stop_reason")
                counted |= {key: number for key, number in (event.get("usage") or {}).items() if number}
            case "message_stop":
                ended = True
    if not ended:
        return None
    for (index, key), written in pieces.items():
        if key in ("text", "thinking", "signature", "partial_json"):
            blocks[index][key] = "".join(written)
    text = "".join(block["text"] for block in blocks.values() if block["type"] == "text")
    calls = [Call(b["name"], b.get("partial_json") or "{}") for b in blocks.values() if b["type"] == "tool_use"]
    thinking = [block for block in blocks.values() if block["type"] in ("thinking", "redacted_thinking")]
    fresh, cached, stored, output = (
        counted.get(f"{kind}_tokens") or 0 for kind in ("input", "cache_read_input", "cache_creation_input", "output")
    )
    usage = Usage(fresh + cached + stored, output, cached, stored)
    return wires.reply(model, text, calls, thinking, usage, _STOPS.get(stop, ""))
