import json
import os

import pytest

from tests.scripted import Fail
from toolcrib.chat import prices, tokens
from toolcrib.runtime import log

pytestmark = pytest.mark.slow


def test_ask_and_chat_files_are_summed(desk, model):
    model.will("One.", "Two.", Fail(400, "out of luck"))
    desk.write({"a.chat": "user: Hello"})
    for words in (["ask", "Hello"], ["chat", "a.chat"], ["ask", "Hello"]):
        desk.crib.toolcrib(*words)
    assert json.loads(desk.crib.toolcrib("logs", "--stats", "--json").stdout)["models"] == [
        {
            "model": "compatible:scripted",
            "replies": 2,
            "errors": 1,
            "compactions": 0,
            "input_tokens": 22,
            "cached_tokens": 0,
            "output_tokens": 14,
            "cost_usd": None,
            "unpriced": 2,
        }
    ]
    assert "out of luck" in desk.crib.toolcrib("logs", "--failed").stdout


def test_a_cost_is_reported_or_listed_and_never_guessed(crib):
    from genai_prices import Usage, calc_price

    used = {"front_end": "ask", "input_tokens": 100_000, "cached_tokens": 60_000, "output_tokens": 5000}
    for model, more in [("openai:gpt-4o", {}), ("openrouter:a/b", {"cost": 0.5}), ("ollama:gpt-4o", {})]:
        log.record("model", {"model": model, **used, **more}, os.environ)
    listed = calc_price(Usage(input_tokens=100_000, cache_read_tokens=60_000, output_tokens=5000), "gpt-4o").total_price
    costs = dict(line.split()[:2] for line in crib.toolcrib("logs", "--stats").stdout.splitlines()[1:])
    assert costs == {
        "openai:gpt-4o": f"${listed:.4f}",
        "openrouter:a/b": "$0.5000",
        "ollama:gpt-4o": "unknown",
        "total": f"${float(listed) + 0.5:.4f}+",
    }


def test_context_sizes():
    assert prices.context_size("anthropic:claude-sonnet-4-5") >= 200_000
    assert prices.context_size("openai:no-such-model") is None
    assert tokens.usual_limit("ollama:qwen3") < tokens.usual_limit("compatible:qwen3")
