"""OpenAI's Responses API. Nothing is stored with OpenAI, so reasoning travels with the conversation, encrypted."""

from collections.abc import Iterable, Iterator

from toolcrib.models import wires
from toolcrib.models.messages import Call, Delta, Message, Part, Request, Thought, Usage
from toolcrib.spec import CribError, Json
from toolcrib.spec.dialects import declare

PATH = "/responses"
LISTING = "/models"
HISTORY = "input"


def body(request: Request) -> Json:
    made: Json = {"model": request.model.partition(":")[2], "input": wires.opening(request)}
    made |= {"stream": True, "store": False, "include": ["reasoning.encrypted_content"]}
    if request.tools:
        made["tools"] = declare(request.tools, "openai-responses")
    if request.schema:
        made["text"] = {"format": {"type": "json_schema", "name": "reply", "schema": request.schema, "strict": False}}
    elif request.schema is not None:
        made["text"] = {"format": {"type": "json_object"}}
    for name, value in request.fields.items():
        if name == "reasoning_effort":
            made["reasoning"] = {"effort": value}
        else:
            made["max_output_tokens" if name in ("max_tokens", "max_completion_tokens") else name] = value
    return made


def history(messages: Iterable[Message], model: str, earlier_calls: int) -> Iterator[Json]:
    calls, results = wires.call_ids(earlier_calls), wires.call_ids(earlier_calls)
    for message in messages:
        if message.role == "user":
            yield {"role": "user", "content": _content(message.parts)}
        elif message.role == "tool":
            yield {"type": "function_call_output", "call_id": next(results), "output": _content(message.parts)}
        else:
            yield from wires.own_reasoning(message, model) or ()
            if text := message.text:
                yield {"role": "assistant", "content": text}
            for name, _, written in map(wires.presentable, message.calls):
                yield {"type": "function_call", "call_id": next(calls), "name": name, "arguments": written}


def _content(parts: tuple[Part, ...]) -> str | list[Json]:
    if len(parts) == 1 and isinstance(parts[0], str):
        return parts[0]
    return [
        {"type": "input_text", "text": part}
        if isinstance(part, str)
        else {"type": "input_image", "image_url": wires.data_url(part), "detail": "auto"}
        for part in parts
    ]


def read(events: Iterable[Json], model: str) -> wires.Reading:
    text: list[str] = []
    calls, reasoning, response = [], [], None
    for event in events:
        match event.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                text.append(wires.words(event["delta"]))
                yield Delta(text[-1])
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                yield Thought(wires.words(event["delta"]))
            case "response.output_item.done" if event["item"]["type"] == "function_call":
                calls.append(Call(event["item"]["name"], event["item"]["arguments"] or "{}"))
            case "response.output_item.done" if event["item"].get("encrypted_content"):
                # Without its id, an item is not tied to the ids of those that followed it.
                reasoning.append({key: value for key, value in event["item"].items() if key not in ("id", "status")})
            case "response.completed" | "response.incomplete":
                response = event["response"]
            case "response.failed" | "error":
                error = event.get("response", {}).get("error") or event
                raise CribError(f"{model} failed part way: {error.get('message')}")
    if response is None:
        return None
    counted = response.get("usage") or {}
    cached = (counted.get("input_tokens_details") or {}).get("cached_tokens", 0)
    usage = Usage(counted.get("input_tokens", 0), counted.get("output_tokens", 0), cached)
    reason = (response.get("incomplete_details") or {}).get("reason") or ""
    stopped = wires.TOKEN_LIMIT if reason == "max_output_tokens" else reason
    return wires.reply(model, "".join(text), calls, reasoning, usage, stopped)
