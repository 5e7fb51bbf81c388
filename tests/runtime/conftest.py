"""Calls are tested both ways, since warm and cold may differ only in time."""

import pytest

from tests.runtime.helpers import Terminal, WarmFolder


@pytest.fixture(params=["cold", pytest.param("warm", marks=pytest.mark.slow)])
def way(request, monkeypatch):
    if request.param == "warm":
        monkeypatch.delenv("TOOLCRIB_HOST")
    return request.param


@pytest.fixture
def either(crib, way):
    """A crib whose calls go the given way. Warm, each call is rehearsed, so its tools should not mind repeats."""
    return WarmFolder(crib.root, crib.work) if way == "warm" else crib


@pytest.fixture
def terminal(crib, way):
    """A shell on a real pseudo-terminal, in the working folder."""
    with Terminal(crib, warm=way == "warm") as shell:
        yield shell
