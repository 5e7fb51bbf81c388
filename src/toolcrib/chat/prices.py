"""What a model costs and how much it can hold, from the table in `genai-prices`. Nothing is fetched or guessed.

The table takes most of a second to load, so costs are worked out when the log is summed, not when it is written.
"""

from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING

from toolcrib.spec import Json

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

_LISTED_AS = {"gemini": "google", **{name: name for name in ("openai", "anthropic", "openrouter", "mistral", "groq")}}


def cost(entry: Json) -> float | None:
    """In US dollars, for a "model" entry of the log: what the provider reported, else the list price of that day."""
    if entry.get("cost") is not None:
        return float(entry["cost"])
    if not entry["input_tokens"]:  # The provider did not count.
        return None
    tokens = {name: entry.get(name, 0) for name in ("input_tokens", "output_tokens", "cache_write_tokens")}
    when = datetime.fromisoformat(entry["time"])
    priced = _priced(entry["model"], when, cache_read_tokens=entry["cached_tokens"], **tokens)
    return float(priced.total_price) if priced else None


@cache
def context_size(model: str) -> int | None:
    priced = _priced(model, None)
    return priced.model.context_window if priced else None


def _priced(model: str, when: datetime | None, **tokens: int) -> "PriceCalculation | None":
    provider, _, name = model.partition(":")
    if provider not in _LISTED_AS:
        return None
    from genai_prices import Usage, calc_price

    try:
        return calc_price(Usage(**tokens), name, provider_id=_LISTED_AS[provider], genai_request_timestamp=when)
    except (LookupError, ValueError):
        return None
