"""The agent loop: ask the model, run its calls, and go round again until it answers without any."""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import groupby
from typing import TYPE_CHECKING

from toolcrib.chat import calls, requestlog
from toolcrib.chat.chatfile import Entry
from toolcrib.chat.events import Called, Event, Returned
from toolcrib.chat.prompt import Prompt
from toolcrib.models import Call, Delta, Message, Reply
from toolcrib.models.client import Cancelled
from toolcrib.runtime import log
from toolcrib.spec import CribError, Problem, Result
from toolcrib.system import settings

if TYPE_CHECKING:
    from toolcrib.chat.conversation import Conversation

_REPEAT_LIMIT = 3
_INTERRUPTED = Result.failure("cancelled", "The user stopped the turn before this call had finished.")


def turn(chat: "Conversation", prompt: Prompt) -> Generator[Event, None, None]:
    limit = int(settings.load(chat.caller.env)["max_steps"])
    rounds: list[tuple[Sequence[Call], list[str]]] = []
    while True:
        if not (wanted := prompt.pending):
            if len(rounds) >= limit:
                fix = "Run it again to go on, or raise the limit with `toolcrib config max_steps N`."
                raise CribError(Problem(f"stopped at the limit of {limit} steps", fix=fix))
            if len(rounds) >= _REPEAT_LIMIT and all(one == rounds[-1] for one in rounds[-_REPEAT_LIMIT:]):
                raise CribError(f"stopped: the model made the same call {_REPEAT_LIMIT} times, with the same result")
            reply = yield from _ask(chat, prompt)
            if reply.stopped:
                raise CribError(f"the reply is not whole: {reply.stopped}")
            if not (reply.message.text or reply.message.calls or rounds):
                raise CribError(f"{reply.model} gave an empty reply")
            if not (wanted := reply.message.calls):
                return
        rounds.append((wanted, (yield from _answer(chat, prompt, wanted))))
        prompt = chat.prompt()


def _ask(chat: "Conversation", prompt: Prompt) -> Generator[Event, None, Reply]:
    request = prompt.request(chat.model_for(prompt))
    for path in prompt.model.logs:
        requestlog.save(path, request, chat)
    said: list[str] = []
    started, fields = time.monotonic(), {"front_end": chat.caller.front_end, "model": request.model}
    try:
        with closing(chat.models.stream(request, chat.caller.is_cancelled)) as stream:
            while not isinstance(event := next(stream), Reply):
                said += [event.text] if isinstance(event, Delta) else []
                yield event
    except (CribError, KeyboardInterrupt, GeneratorExit) as error:
        # Half a reply is kept for the person, but not as the model's word, so that running again asks again.
        cause = error.problems[0].message if isinstance(error, CribError) else "cancelled"
        log.record("error", {**fields, "error": cause[:300]}, chat.caller.env)
        chat.transcript.append(Entry("error", f"{cause}. The reply so far:\n{''.join(said)}" if said else cause))
        raise
    milliseconds = round((time.monotonic() - started) * 1000, 1)
    log.record("model", {**fields, **event.usage._asdict(), "ms": milliseconds}, chat.caller.env)
    chat.add(event.message)
    yield event
    return event


def _answer(chat: "Conversation", prompt: Prompt, wanted: Sequence[Call]) -> Generator[Event, None, list[str]]:
    """Run calls in order, neighbours that only read side by side, and save each result as it comes."""
    results: list[str] = []
    try:
        for batch in _batches(wanted, prompt):
            yield from map(Called, batch)
            with closing(calls.run(chat, prompt, batch)) as answers:
                for call, result in zip(batch, answers, strict=True):
                    chat.add(Message("tool", (result.text, *result.attachments)))
                    results.append(result.text)
                    yield Returned(call, result)
                    if result.outcome == "cancelled":
                        raise Cancelled("cancelled")
    except (Cancelled, KeyboardInterrupt, GeneratorExit):
        # Left without a result, these would run the next time.
        chat.add(*[Message("tool", (_INTERRUPTED.text,))] * (len(wanted) - len(results)))
        raise
    return results


def _batches(wanted: Sequence[Call], prompt: Prompt) -> Iterator[list[Call]]:
    def only_reads(call: Call) -> bool:
        tool = prompt.tools.get(call.name)
        return tool is not None and tool.meta.read_only and not tool.meta.terminal

    for together, neighbours in groupby(wanted, only_reads):
        run = list(neighbours)
        yield from [run] if together else ([call] for call in run)
