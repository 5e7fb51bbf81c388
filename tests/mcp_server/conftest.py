import pytest

from tests.mcp_server.support import TOOLS


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def tools(crib):
    return crib.build(TOOLS)
