"""The JSON API, and the guards of the port that it shares with the workbench."""

import base64
import socket

import httpx
import psutil
import pytest
from websockets.exceptions import InvalidStatus

from tests.mcp_server.support import PNG
from tests.support import eventually, run
from tests.web.support import TOKEN
from toolcrib.spec.arguments import SIZE_LIMIT

pytestmark = pytest.mark.slow


def test_tools_are_listed_and_called(crib, serve):
    files = {
        "tools/picture.py": f'def run():\n    """Draw."""\n    return {PNG!r}\n',
        "tools/token.sh": '# @describe Tell.\necho "token: ${TOOLCRIB_TOKEN:-none}"\n',
    }
    api = serve(files).api
    assert api.get("/api/tools").json()[0]["parameters"]["required"] == ["a"]
    assert api.post("/api/tools/add", json={"a": 10**30, "b": "2"}).json() == {"result": {"sum": 10**30 + 2}}
    assert api.post("/api/tools/token").json()["result"].strip() == "token: none"
    [image] = api.post("/api/tools/picture").json()["attachments"]
    assert (image["media_type"], base64.b64decode(image["base64"])) == ("image/png", PNG)

    assert api.get("/api/agents").json() == [{"name": "helper", "description": "Helps out."}]
    assert "/for-model/search_documents" in api.get("/api/agents/helper/openapi.json").json()["paths"]
    assert api.post("/api/agents/helper/tools/add", json={"a": 1}).json() == {"result": {"sum": 2}}

    for path, body, status, words in [
        ("tools/add", b'{"a": "x"}', 422, "integer"),
        ("tools/add", b"\xff", 422, "UTF-8"),
        ("tools/broken", b"", 424, "oops"),
        ("tools/ad", b"", 404, "Did you mean add?"),
        ("agents/nobody/tools/add", b"", 404, "no agent"),
    ]:
        response = api.post(f"/api/{path}", content=body)
        assert response.status_code == status
        assert words in response.json()["error"]


def test_the_documents_operations_are_capped_for_a_model_and_a_program_gets_all(serve):
    files = {
        "tools/long.py": 'def run():\n    """Go on."""\n    return "x" * 10**6\n',
        "tools/picture.py": f'def run():\n    """Draw."""\n    return {PNG!r}\n',
    }
    api = serve(files).api
    paths = api.get("/api/openapi.json").json()["paths"]
    address = {item["post"]["operationId"]: f"/api{path}" for path, item in paths.items()}
    cut = api.post(address["long"]).json()["result"]
    assert len(cut) < 100_000 and "bytes left out" in cut
    assert list(api.post(address["picture"]).json()) == ["result"]
    assert api.post(address["add"], json={"a": 1}).json() == {"result": {"sum": 2}}
    assert api.post("/api/tools/long").json()["result"] == "x" * 10**6


def test_the_api_has_nobody_to_ask_even_with_a_workbench_open(crib, serve):
    served = serve({}, "--trust", "helper:mark")
    with served.workbench.socket() as page:
        page.watch()
        response = served.api.post("/api/tools/mark", json={"word": "refused"})
    assert response.status_code == 403
    assert "toolcrib trust mark" in response.json()["error"]
    assert served.api.post("/api/agents/helper/tools/mark", json={"word": "trusted"}).status_code == 200
    assert (crib.work / "marks").read_text() == "trusted\n"


def test_a_call_ends_when_its_client_goes_or_the_server_stops(crib, serve):
    served = serve()
    for ending in ("client", "server"):
        with socket.create_connection(("127.0.0.1", served.api.base_url.port)) as client:
            client.sendall(
                f"POST /api/tools/nap HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n\r\n".encode()
            )
            eventually((pid := crib.work / "pid").exists)
            sleeper = psutil.Process(int(pid.read_text()))
            pid.unlink()
            client.close() if ending == "client" else served.process.terminate()
            eventually(lambda it=sleeper: not it.is_running() or it.status() == psutil.STATUS_ZOMBIE)


def test_each_door_takes_only_its_own_key_host_and_origin(site, serve):
    served = serve({}, "--allow-origin", "http://webui.test", app=site)
    api, workbench, app = served.api, served.workbench, served.app
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    opening = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    assert (
        '"toolcrib"' in api.post("/mcp", json=opening, headers={"Accept": "application/json, text/event-stream"}).text
    )

    for path in ("/api/tools", "/api/openapi.json", "/mcp"):
        for key in ("wrong", workbench.key, app.key):
            assert api.get(path, headers={"Authorization": f"Bearer {key}"}).status_code == 401
    for path in ("/", "/api/tools", "/mcp", f"{app.origin}/contextws.js"):
        assert api.get(path, headers={"Host": "rebound.test"}).status_code == 403
        assert api.get(path, headers={"Origin": "http://elsewhere.test"}).status_code == 403
    for door, other in ((workbench, app), (app, workbench)):
        for wrong in (
            {"key": TOKEN},
            {"key": other.key},
            {"origin": other.origin},
            {"origin": "null"},
            {"origin": "http://webui.test"},
        ):
            with pytest.raises(InvalidStatus, match="403"), door.socket(**wrong):
                pass

    asking = {
        "Origin": "http://webui.test",
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization",
    }
    allowed = httpx.options(f"{workbench.origin}/api/tools/add", headers=asking, trust_env=False)
    assert allowed.headers["Access-Control-Allow-Origin"] == "http://webui.test"
    assert api.get("/api/tools", headers={"Origin": "http://webui.test"}).status_code == 200
    assert api.post("/api/tools/add", content=b" " * (SIZE_LIMIT + 1)).status_code == 413
    assert "frame-ancestors 'none'" in api.get("/").headers["Content-Security-Policy"]


def test_a_question_is_answered_once_and_only_by_a_page_that_was_asked(crib, serve):
    door = serve().workbench
    with door.socket() as page, door.socket() as other:
        page.watch()
        other.watch()
        request = page.send("call", label="mark", arguments='{"word": "once"}', variables={})
        ticket = page.event("question")["ticket"]
        assert "no call is waiting" in other.error("answer", ticket=ticket, answer="yes")
        page.send("answer", ticket=ticket, answer="always")
        assert page.reply(request)["value"]["outcome"] == "ok"
        assert "no call is waiting" in page.error("answer", ticket=ticket, answer="yes")
        assert page.value("call", label="mark", arguments='{"word": "trusted"}', variables={})["outcome"] == "ok"
    assert (crib.work / "marks").read_text() == "once\ntrusted\n"


def test_a_port_that_is_taken_is_said_so(crib):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = crib.build().toolcrib("serve", "--port", taken.getsockname()[1])
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("cannot listen at 127.0.0.1:")


def test_an_impossible_host_is_said_so(crib):
    assert crib.build().toolcrib("serve", "--host", "é..").stderr.startswith("cannot listen at é..:")


@pytest.mark.needs("schemathesis")
def test_schemathesis_finds_no_server_error_and_no_answer_outside_the_document(tmp_path, serve):
    origin = serve({"tools.txt": "add\nbroken\nmark\ndemo_py\ndemo_sh\n"}).workbench.origin
    checks = (
        "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,ignored_auth"
    )
    for base in ("api", "api/agents/helper"):
        options = ["--checks", checks, "--max-examples", 25, "--seed", 1, "--suppress-health-check", "all"]
        argv = ["schemathesis", "run", f"{origin}/{base}/openapi.json", "--url", f"{origin}/{base}", *options]
        done = run([*argv, "--header", f"Authorization: Bearer {TOKEN}"], cwd=tmp_path)
        assert done.returncode == 0, done.stdout
