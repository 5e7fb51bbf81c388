import json
import os

import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from tests.mcp_server.support import BEARER, TOKEN
from toolcrib.mcp_server.guard import Guard, access_token, token_file
from toolcrib.spec import CribError


@pytest.fixture
def client():
    async def page(request):
        return PlainTextResponse(await request.body())

    async def socket(connection):
        await connection.accept()
        await connection.send_text("in")
        await connection.close()

    app = Starlette(routes=[WebSocketRoute("/ws", socket), Route("/{any}", page, methods=["POST"])])
    rules = {"hosts": ["Crib.example:443", "fd00::1"], "origins": ["https://app.example/"], "body_limit": 10}
    return TestClient(
        Guard(app, TOKEN, is_public=lambda scope: scope["path"] == "/open", **rules), "http://localhost:9"
    )


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Authorization": f"bearer  {TOKEN}"}, 200),
        *(({"Authorization": text}, 401) for text in ("", "Bearer ", "Bearer no", f"Basic {TOKEN}", b"Bearer \xe9")),
        *(({"Host": host}, 200) for host in ("127.0.0.1:1", "[::1]:80", "[::1]", "crib.EXAMPLE", "[fd00::1]:8")),
        *(({"Host": host}, 403) for host in ("", "other.example", "localhost.other.example", "localhost:1@other")),
        *(({"Origin": origin}, 200) for origin in ("http://localhost:9", "https://app.example")),
        *(({"Origin": origin}, 403) for origin in ("null", "http://localhost:10", "http://app.example")),
    ],
)
def test_who_gets_in(client, headers, status):
    assert client.post("/page", headers=BEARER | headers).status_code == status


def test_a_public_path_needs_only_no_token(client):
    assert client.post("/open").status_code == 200
    assert client.post("/open", headers={"Host": "other.example"}).status_code == 403
    assert client.post(f"/page?token={TOKEN}").headers["WWW-Authenticate"] == "Bearer"


def test_a_body_has_a_limit_even_if_it_does_not_say_its_length(client):
    assert client.post("/page", headers=BEARER, content=b"1" * 10).text == "1" * 10
    assert client.post("/page", headers=BEARER, content=iter([b"1" * 6] * 2)).status_code == 413


def test_a_websocket_is_held_to_the_same(client):
    url = "ws://localhost:9/ws"
    with client.websocket_connect(url, [f"bearer.{TOKEN}"]) as connection:
        assert connection.receive_text() == "in"
    for headers in ({}, BEARER | {"Origin": "https://other.example"}):
        with pytest.raises(WebSocketDisconnect), client.websocket_connect(url, headers=headers):
            pass


def test_the_token_is_made_once_and_kept_private():
    token, path = access_token(os.environ), token_file(os.environ)
    assert len(token) > 40 and access_token(os.environ) == token == json.loads(path.read_text())["token"]
    assert path.stat().st_mode & 0o777 == 0o600
    assert access_token({"TOOLCRIB_TOKEN": "given\r\n"}) == "given"
    with pytest.raises(CribError, match="no spaces"):
        access_token({"TOOLCRIB_TOKEN": "two words"})
