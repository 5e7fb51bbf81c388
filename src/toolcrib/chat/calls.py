"""A model's calls, on their way to the call path."""

import json
import os
import queue
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from toolcrib.chat import tools
from toolcrib.chat.prompt import Prompt
from toolcrib.chat.templates.scope import manual
from toolcrib.models import Call
from toolcrib.runtime.call import call as call_tool
from toolcrib.runtime.caller import Answer, Caller, Cancel, Question
from toolcrib.spec import CribError, Json, Meta, Result, Tool
from toolcrib.spec.arguments import parse
from toolcrib.spec.problem import did_you_mean

if TYPE_CHECKING:
    from toolcrib.chat.conversation import Conversation

_AT_ONCE = 8
_PATIENCE = 0.05


def run(chat: "Conversation", prompt: Prompt, batch: Sequence[Call]) -> Generator[Result, None, None]:
    """The results of calls that may run side by side, in order."""
    caller = chat.caller._replace(for_model=True)
    if len(batch) == 1:
        yield _one(chat, prompt, batch[0], caller)
    else:
        yield from _side_by_side([partial(_one, chat, prompt, call) for call in batch], caller)


def _one(chat: "Conversation", prompt: Prompt, call: Call, caller: Caller) -> Result:
    if (tool := prompt.tools.get(call.name)) is None:
        hint = did_you_mean(call.name, prompt.tools) or f"The tools are: {', '.join(prompt.tools) or 'none'}."
        return Result.failure("invalid", f"there is no tool {call.name[:200]!r} in this conversation. {hint}")
    arguments: str | Json = call.arguments
    with suppress(CribError):  # The call path words the failure, and logs it.
        arguments = tools.translate(tool, parse(call.arguments))
        if call.name == "rf" and tool.name == "fs_cat" and not tool.bound:
            tool = _for_the_manual(tool, str(arguments.get("path")), caller)
    if tool.language in ("agent", "function") and (model := chat.options.model or prompt.model.name):
        caller = caller._replace(env={**caller.env, "TOOLCRIB_MODEL": model})
    inner = caller._replace(depth=caller.depth + 1, for_model=False)
    serves = {"call": partial(_serve_call, chat, prompt, inner), "model": partial(_serve_model, chat, prompt, inner)}
    return call_tool(chat.crib, tool, arguments, caller._replace(serves={**caller.serves, **serves}))


def _for_the_manual(reader: Tool, path: str, caller: Caller) -> Tool:
    """Tune's `rf` reads a page of the manual as if it were a file."""
    if (page := manual(path)) is None or os.path.lexists(caller.folder / path):
        return reader
    details = {"answer": lambda *_: Result(page)}
    return reader._replace(meta=Meta(read_only=True), language="function", details=details, digests={})


def _serve_call(chat: "Conversation", prompt: Prompt, caller: Caller, request: Json) -> Json:
    result = _one(chat, prompt, Call(str(request.get("tool")), json.dumps(request.get("arguments"))), caller)
    return {"text": result.text, "ok": result.ok}


def _serve_model(chat: "Conversation", prompt: Prompt, caller: Caller, request: Json) -> Json:
    from toolcrib.chat.together import consult

    return {"text": consult(chat.crib, request, chat.model_for(prompt), caller)}


def _side_by_side(jobs: Sequence[Callable[[Caller], Result]], caller: Caller) -> Generator[Result, None, None]:
    """Questions come back to this thread to be asked, one at a time, since only it can be reached by Ctrl-C."""
    from concurrent.futures import ThreadPoolExecutor

    errands: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
    cancel = Cancel()

    def ask(question: Question) -> Answer:
        answers: queue.SimpleQueue[Answer] = queue.SimpleQueue()
        errands.put(lambda: answers.put(caller.ask(question) if caller.ask else "no"))
        while not cancel.is_set():
            with suppress(queue.Empty):
                return answers.get(timeout=_PATIENCE)
        return "no"

    with ThreadPoolExecutor(_AT_ONCE) as threads:
        try:
            futures = [threads.submit(job, caller._replace(ask=caller.ask and ask, cancel=cancel)) for job in jobs]
            for future in futures:
                future.add_done_callback(lambda _: errands.put(lambda: None))
                while not future.done():
                    if caller.is_cancelled():
                        cancel.set()
                    with suppress(queue.Empty):
                        errands.get(timeout=_PATIENCE)()
                yield future.result()
        finally:
            cancel.set()
