"""How much of a model's context a prompt takes. Each provider counts in its own way, so these are estimates."""

import json
import re
from collections.abc import Iterable, Sequence

from toolcrib.chat import prices
from toolcrib.chat.prompt import Prompt
from toolcrib.models import Message
from toolcrib.models.providers import PROVIDERS
from toolcrib.spec import CribError, Tool
from toolcrib.system import settings
from toolcrib.system.home import Env

BYTES_EACH = 4

_IMAGE = 1500
_WRAPPING = 4
_UNLISTED, _UNLISTED_LOCAL = 128_000, 32_000
_OVERFLOW = re.compile(
    r"\S+ (answered \d+|failed part way): .*"
    r"(context[ _](length|window|size)|(prompt|input) is too long|too many tokens|token count.*exceeds)",
    re.IGNORECASE | re.DOTALL,
)


def in_text(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // BYTES_EACH)


def in_messages(messages: Sequence[Message]) -> int:
    parts = [part for message in messages for part in message.parts]
    calls = [call.name + call.arguments for message in messages for call in message.calls]
    texts = [part for part in parts if isinstance(part, str)]
    wrapping = _WRAPPING * (len(messages) + len(calls))
    return wrapping + in_text("".join(texts + calls)) + _IMAGE * (len(parts) - len(texts))


def in_tools(tools: Iterable[Tool]) -> int:
    return sum(in_text(tool.name + tool.description + json.dumps(tool.parameters)) for tool in tools)


def in_prompt(prompt: Prompt) -> int:
    return in_messages(prompt.messages) + in_tools(prompt.tools.values())


def chosen_limit(env: Env) -> int:
    """The user's word on the size of the context, or 0."""
    return int(settings.load(env)["context_tokens"])


def usual_limit(model: str) -> int:
    is_local = PROVIDERS[model.partition(":")[0]].local
    return prices.context_size(model) or (_UNLISTED_LOCAL if is_local else _UNLISTED)


def is_overflow(error: CribError) -> bool:
    """Whether a provider refused a request as too long. They share no code for that, only words."""
    return _OVERFLOW.match(error.problems[0].message) is not None
