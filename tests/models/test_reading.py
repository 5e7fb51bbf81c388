"""A server that does not keep to its format."""

from contextlib import suppress

import pytest

from tests.scripted import Say, events_of
from toolcrib.models import wires
from toolcrib.models.providers import PROVIDERS
from toolcrib.spec import CribError

REPLY = Say("Adding.", (("add", {"a": 1}),), thinking="Hm.")


def places(value):
    """Each container, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def check(reading):
    try:
        while True:
            assert isinstance(next(reading).text, str)
    except StopIteration as end:
        if reply := end.value:
            assert all(isinstance(field, str) for call in reply.message.calls for field in call)
            assert all(isinstance(tokens, int) for tokens in reply.usage[:4])


@pytest.mark.parametrize("provider", ["groq", "openai", "anthropic"])
@pytest.mark.parametrize("wrong", [None, 5, float("inf"), "x", [], [5], {}, {"x": 5}], ids=repr)
def test_any_value_in_any_place_gives_a_sound_reply_or_an_error(provider, wrong):
    events = events_of(PROVIDERS[provider].wire, REPLY)
    for container, key in list(places(events)):
        right, container[key] = container[key], wrong
        with suppress(CribError, *wires.MALFORMED):
            check(wires.load(provider).read(events, f"{provider}:m"))
        container[key] = right
