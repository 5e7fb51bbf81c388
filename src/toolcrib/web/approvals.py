"""Questions on their way to a person at the workbench. Silence is a no, and so is closing the page."""

import asyncio
import json
import secrets
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from toolcrib.runtime.caller import Answer, Question
from toolcrib.runtime.pending import PATIENCE
from toolcrib.spec import CribError, Json
from toolcrib.spec.text import visible

Page = Callable[[Json], None]
"""A workbench that is open, as the way to send it an event."""


class _Asked(NamedTuple):
    pages: set[Page]
    answer: asyncio.Future[Answer]


class Approvals:
    def __init__(self) -> None:
        self.pages: set[Page] = set()
        self._asked: dict[str, _Asked] = {}

    async def ask(self, question: Question, pages: Iterable[Page], asker: str) -> Answer:
        """The first answer from any of the pages."""
        ticket = secrets.token_urlsafe(16)
        asked = self._asked[ticket] = _Asked(self.pages.intersection(pages), asyncio.Future())
        try:
            for page in asked.pages:
                page({"event": "question", "ticket": ticket, "asker": asker, **_shown(question)})
            # Sooner than the call gives up, or a late yes would be taken as the answer to a chat's next question.
            with suppress(TimeoutError):
                return await asyncio.wait_for(asked.answer, PATIENCE - 10) if asked.pages else "no"
            return "no"
        finally:
            for page in self._asked.pop(ticket).pages:
                page({"event": "settled", "ticket": ticket})

    def answer(self, page: Page, ticket: str, answer: Answer) -> None:
        if not (asked := self._asked.get(ticket)) or page not in asked.pages or asked.answer.done():
            raise CribError("no call is waiting for that answer")
        asked.answer.set_result(answer)

    def leave(self, page: Page) -> None:
        self.pages.discard(page)
        for asked in self._asked.values():
            asked.pages.discard(page)
            if not (asked.pages or asked.answer.done()):
                asked.answer.set_result("no")


def _shown(question: Question) -> Json:
    """With no character left that could hide or reorder the others."""
    arguments = [
        (visible(name, keep=""), visible(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)))
        for name, value in question.arguments.items()
    ]
    return {
        "tool": visible(question.tool),
        "arguments": arguments,
        "diff": visible(question.diff),
        "outside": [visible(path, keep="") for path in question.outside],
        "offers_always": question.offers_always,
    }
