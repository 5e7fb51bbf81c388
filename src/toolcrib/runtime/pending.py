"""Calls for front ends that run an event loop: each on a thread, with its question and its result to await."""

import asyncio
import queue
import resource
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Literal

from toolcrib.runtime.approval import RefusedError
from toolcrib.runtime.caller import Answer, Caller, Cancel, Question
from toolcrib.spec import Result

PATIENCE = 600
"""Seconds that a call waits for the answer to its question."""

_DESCRIPTORS_A_CALL = 16
_MOST_CALLS = 256

News = Result | Question | Literal["printed"]


def room() -> int:
    """How many calls this process can run at once. More wait their turn."""
    return min(_MOST_CALLS, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // _DESCRIPTORS_A_CALL)


def call_threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(room(), "toolcrib-call")


class PendingCall:
    """A call under way. It stays where it is while its question is out, so the tool runs once, as it was shown."""

    def __init__(self, threads: Executor, make: Callable[[Caller], Result], caller: Caller, *, can_ask: bool) -> None:
        self._loop = asyncio.get_running_loop()
        self._news = asyncio.Queue[News | Future[Result]]()
        self._answers = queue.SimpleQueue[Answer]()
        self._cancel: Cancel | None = None
        self._is_stopped = False
        self._live = caller.live
        self._future = threads.submit(self._run, make, caller._replace(ask=self._ask if can_ask else None))
        self._future.add_done_callback(self._tell)

    async def news(self) -> News:
        """What happens next. The result is the last."""
        news = await self._news.get()
        return news.result() if isinstance(news, Future) else news

    def answer(self, answer: Answer) -> None:
        self._answers.put(answer)

    def stop(self) -> None:
        """End the call and its processes, if it has not ended. This does not wait."""
        self._is_stopped = True
        self._future.cancel()
        if cancel := self._cancel:
            cancel.set()
        self.answer("no")

    def _run(self, make: Callable[[Caller], Result], caller: Caller) -> Result:
        # The switch holds descriptors, so it lasts only while the call runs.
        self._cancel = Cancel()
        if self._is_stopped:
            self._cancel.set()
        try:
            return make(caller._replace(cancel=self._cancel, live=self._printed))
        finally:
            self._cancel = None

    def _ask(self, question: Question) -> Answer:
        self._tell(question)
        try:
            return self._answers.get(timeout=PATIENCE)
        except queue.Empty:
            raise RefusedError(
                f"Nobody answered in {PATIENCE // 60} minutes, so {question.tool} did not run."
            ) from None

    def _printed(self, stream: int, data: bytes) -> None:
        if self._live:
            self._live(stream, data)
        self._tell("printed")

    def _tell(self, news: News | Future[Result]) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._news.put_nowait, news)
