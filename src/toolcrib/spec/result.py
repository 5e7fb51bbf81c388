"""What a call gives back. A failure is a result too."""

import json
from typing import Literal, NamedTuple

Outcome = Literal["ok", "invalid", "refused", "failed", "timeout", "cancelled"]


class Attachment(NamedTuple):
    media_type: str
    data: bytes


class Result(NamedTuple):
    text: str
    """What a model reads. Unless the call went well, it is JSON with an `error` key."""
    outcome: Outcome = "ok"
    is_json: bool = False
    """The text is a returned value, written as JSON."""
    attachments: tuple[Attachment, ...] = ()
    seconds: float = 0.0

    @property
    def ok(self) -> bool:
        return self.outcome == "ok"

    @classmethod
    def failure(cls, outcome: Outcome, message: str, **more: str) -> "Result":
        said = {"error": message} | {key: text for key, text in more.items() if text}
        return cls(json.dumps(said, ensure_ascii=False), outcome)
