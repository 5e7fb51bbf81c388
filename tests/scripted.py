"""A model server on loopback that says what a test tells it to.

    with Scripted(call("add", a=1, b=2), "It is 3.") as model:
        run(["toolcrib", "ask", "1 + 2?"], env=model.env)
        assert model.results() == ["3"]

It speaks OpenAI's chat completions and Responses, and Anthropic's messages, streamed or not, as it is asked.
A reply is text, a `Say`, a `Fail`, or a function from the request's body to one of those.
"""

import json
import re
import select
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple

INPUT_TOKENS, OUTPUT_TOKENS = 11, 7
SIGNATURE = "signed-thoughts"
_ids = count(1)


class Say(NamedTuple):
    text: str = ""
    calls: tuple = ()
    """Pairs of a name and arguments: an object, or text to send as it is."""
    thinking: str = ""
    """Comes with SIGNATURE, in each format's way."""
    ending: str = "whole"
    """Or `length`, for the token limit; `cut` or `hang`, for a stream that ends or stalls before its last event."""


class Fail(NamedTuple):
    status: int
    message: str = "scripted failure"
    code: str = "scripted"


def call(name, /, **arguments):
    return Say(calls=((name, arguments),))


class Scripted:
    def __init__(self, *replies, forever=None, models=("scripted",)):
        """`forever` is the reply once the others are used up."""
        self.replies, self.forever, self.models = list(replies), forever, models
        self.requests, self.headers = [], []
        self.stalled, self.abandoned = threading.Event(), threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.script = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.origin}/v1"
        self.env = {"OPENAI_BASE_URL": self.url, "TOOLCRIB_MODEL": "compatible:scripted"}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def aichat_config(self):
        """A `config.yaml` that makes this AIChat's model."""
        client = {"type": "openai-compatible", "name": "local", "api_base": self.url}
        client["models"] = [{"name": "m", "supports_function_calling": True}]
        return json.dumps({"model": "local:m", "stream": False, "function_calling": True, "clients": [client]})

    def will(self, *replies):
        self.replies += replies
        return self

    def said(self, role, request=-1):
        """The content of each message of one role in a chat completions request."""
        return [message["content"] for message in self.requests[request]["messages"] if message["role"] == role]

    def results(self, request=-1):
        return self.said("tool", request)

    def offered(self, request=-1):
        return [tool.get("function", tool)["name"] for tool in self.requests[request].get("tools", [])]

    def _answer(self, body):
        reply = self.replies.pop(0) if self.replies else self.forever
        reply = reply(body) if callable(reply) else reply
        return Say(reply) if isinstance(reply, str) else reply or Fail(400, "the script has no reply left")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        self.server.script.headers.append(self.headers)
        listed = [{"id": name, "object": "model", "type": "model"} for name in self.server.script.models]
        self._send(200, {"object": "list", "data": listed, "has_more": False})

    def do_POST(self):
        script = self.server.script
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        script.requests.append(body)
        script.headers.append(self.headers)
        reply = script._answer(body)
        if isinstance(reply, Fail):
            error = {"type": reply.code, "code": reply.code, "message": reply.message}
            self._send(reply.status, {"type": "error", "error": error})
            return
        calls = [(f"call_{next(_ids)}", name, a if isinstance(a, str) else json.dumps(a)) for name, a in reply.calls]
        speak = {"completions": _completions, "responses": _responses, "messages": _messages}[self.path.split("/")[-1]]
        whole, events, last = speak(reply, calls)
        if body.get("stream"):
            self._stream(events if reply.ending in ("cut", "hang") else events + last, reply.ending == "hang")
        else:
            self._send(200, whole)

    def _stream(self, events, hang):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for event in events:
            named = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
            data = f"{named}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        if hang:
            self.server.script.stalled.set()
            if select.select([self.connection], [], [], 120)[0]:
                self.server.script.abandoned.set()
        self.wfile.write(b"0\r\n\r\n")

    def _send(self, status, value):
        data = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(data)


def _pieces(text):
    return re.findall(r"\s*\S+|\s+", text)


def _completions(reply, calls):
    """The reply in one piece; as a stream; and the events that end the stream."""
    head = {"id": "chat_1", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
    finish = "length" if reply.ending == "length" else "tool_calls" if calls else "stop"
    signed = {"extra_content": {"google": {"thought_signature": SIGNATURE}}} if reply.thinking else {}
    made = [{"id": id, "type": "function", "function": {"name": n, "arguments": a}, **signed} for id, n, a in calls]

    deltas = [{"role": "assistant"}]
    for piece in _pieces(reply.thinking):
        deltas += [{"reasoning": piece, "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": piece}]}]
    if reply.thinking:
        deltas += [{"reasoning_details": [{"type": "reasoning.text", "index": 0, "signature": SIGNATURE}]}]
    deltas += [{"content": piece} for piece in _pieces(reply.text)]
    for index, one in enumerate(made):
        deltas += [{"tool_calls": [{**one, "index": index, "function": {**one["function"], "arguments": ""}}]}]
        for piece in _pieces(one["function"]["arguments"]):
            deltas += [{"tool_calls": [{"index": index, "function": {"arguments": piece}}]}]

    def chunk(delta, finish=None):
        return {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    message = {"role": "assistant", "content": reply.text or None, **({"tool_calls": made} if made else {})}
    choice = {"index": 0, "message": message, "finish_reason": finish}
    whole = {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
    last = [chunk({}, finish), {**head, "choices": [], "usage": usage}, "[DONE]"]
    return whole, [chunk(delta) for delta in deltas], last


def _responses(reply, calls):
    items, events = [], []

    def add(item, kind, text):
        place = {"output_index": len(items), "item_id": item["id"]}
        events.extend({"type": f"response.{kind}.delta", **place, "delta": piece} for piece in _pieces(text))
        events.append({"type": "response.output_item.done", "output_index": len(items), "item": item})
        items.append(item)

    if reply.thinking:
        summary = [{"type": "summary_text", "text": reply.thinking}]
        item = {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": SIGNATURE}
        add(item, "reasoning_summary_text", reply.thinking)
    if reply.text:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        add({"type": "message", "id": "msg_1", "role": "assistant", "content": content}, "output_text", reply.text)
    for id, name, arguments in calls:
        item = {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": name, "arguments": arguments}
        add(item, "function_call_arguments", arguments)

    status = "incomplete" if reply.ending == "length" else "completed"
    whole = {"id": "resp_1", "object": "response", "status": status, "output": items}
    whole["usage"] = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    whole["incomplete_details"] = {"reason": "max_output_tokens"} if reply.ending == "length" else None
    return whole, events, [{"type": f"response.{status}", "response": whole}]


def _messages(reply, calls):
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "scripted"}
    opening = {**head, "content": [], "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": 1}}
    blocks, events = [], [{"type": "message_start", "message": opening}, {"type": "ping"}]

    def add(block, empty, deltas):
        index = len(blocks)
        events.append({"type": "content_block_start", "index": index, "content_block": {**block, **empty}})
        events.extend({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        events.append({"type": "content_block_stop", "index": index})
        blocks.append(block)

    if reply.thinking:
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in _pieces(reply.thinking)]
        block = {"type": "thinking", "thinking": reply.thinking, "signature": SIGNATURE}
        add(block, {"thinking": "", "signature": ""}, [*deltas, {"type": "signature_delta", "signature": SIGNATURE}])
    if reply.text:
        deltas = [{"type": "text_delta", "text": piece} for piece in _pieces(reply.text)]
        add({"type": "text", "text": reply.text}, {"text": ""}, deltas)
    for (id, name, text), (_, given) in zip(calls, reply.calls, strict=True):
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in _pieces(text)]
        add({"type": "tool_use", "id": id, "name": name, "input": given}, {"input": {}}, deltas)

    stop = {"stop_reason": "max_tokens" if reply.ending == "length" else "tool_use" if calls else "end_turn"}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    last = [{"type": "message_delta", "delta": stop, "usage": {"output_tokens": OUTPUT_TOKENS}}]
    return {**head, **stop, "content": blocks, "usage": usage}, events, [*last, {"type": "message_stop"}]


def events_of(wire, reply):
    """A whole reply's events, as an SDK would hand them over."""
    speak = {"completions": _completions, "responses": _responses, "anthropic": _messages}[wire]
    _, events, last = speak(reply, [(f"call_{name}", name, json.dumps(arguments)) for name, arguments in reply.calls])
    return json.loads(json.dumps([event for event in events + last if isinstance(event, dict)]))
