"""The same tools as a client calls them: built, through their shims, each call in a process of its own."""

import base64
import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from tests.stock.web.loopback import CALLS, KEY, TOOLS, Say, page

pytestmark = pytest.mark.slow
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


def test_the_stocks_own_lists_pass_check_and_test_with_no_keys(crib):
    for name in ("tools.txt", "agents.txt"):
        crib.write({name: (TOOLS.parent / name).read_text()})
    for folder in ("tools", "agents"):
        shutil.copytree(TOOLS.parent / folder, crib.root / folder)
    crib.build()
    for command in ("check", "test"):
        done = crib.toolcrib(command)
        assert done.returncode == 0, done.stdout + done.stderr
    assert {"fetch_url", "fs_cat", "geocode_place"} <= crib.declarations().keys()


def test_every_web_tool_starts_with_its_declared_settings(crib, server, settings):
    crib.build({"tools.txt": "\n".join(CALLS)})
    server.will(Say(f"Bad key {KEY}", 401))
    for name, arguments in CALLS.items():
        env = {**settings(name), "SOME_API_KEY": KEY}
        error = crib.error(name, arguments, env=env, trust=True)
        assert "127.0.0.1 answered 401 Unauthorized: Bad key ***" in error, name
    logs = crib.toolcrib("logs", "--json").stdout
    assert "Bad key" in logs and KEY not in logs


def test_a_file_in_the_crib_cannot_allow_private_addresses(crib, server, warm):
    crib.build({"tools.txt": "fetch_url_via_curl.sh", ".env": "TOOLCRIB_ALLOW_PRIVATE=*"})
    server.will(page("<h1>Hello</h1>"))
    assert "not a public address" in crib.error("fetch_url_via_curl", {"url": server.url})
    env = {"TOOLCRIB_ALLOW_PRIVATE": "127.0.0.1"}
    assert crib.call("fetch_url_via_curl", {"url": server.url}, env=env) == "# Hello"


def test_the_manuals_own_tool_can_use_the_helpers(crib, server):
    manual = (TOOLS.parent / "docs/stock.md").read_text(encoding="utf-8")
    source = manual.partition("```python tools/find_repositories.py\n")[2].partition("```")[0]
    source = source.replace("https://api.github.com", server.url)
    crib.build({"tools/repos.py": source, ".env": f"GITHUB_TOKEN={KEY}"})
    server.will({"items": [{"html_url": "https://example.com/crib"}]})
    assert json.loads(crib.call("repos", {"query": "crib"})) == ["https://example.com/crib"]


@pytest.mark.needs("bwrap")
def test_a_page_is_converted_in_a_sandbox_too(crib, server):
    server.will(page("<h1>Hello</h1>"))
    env = {"TOOLCRIB_SANDBOX": "on", "TOOLCRIB_SANDBOX_NETWORK": "on", "TOOLCRIB_ALLOW_PRIVATE": "127.0.0.1"}
    assert crib.build({"tools.txt": "fetch_url"}).call("fetch_url", {"url": server.url}, env=env) == "# Hello"


def test_a_page_keeps_its_accents_in_an_ascii_locale(crib, server):
    server.will(page("<h1>Żółć</h1>"))
    env = {"LC_ALL": "C", "PYTHONUTF8": 0, "PYTHONCOERCECLOCALE": 0, "TOOLCRIB_ALLOW_PRIVATE": "127.0.0.1"}
    assert crib.build({"tools.txt": "fetch_url"}).call("fetch_url", {"url": f"{server.url}/żółć"}, env=env) == "# Żółć"


def test_a_key_works_under_its_older_name(crib, server):
    crib.build({"tools.txt": "fetch_url_via_jina", ".env": f"JINA_KEY={KEY}\nJINA_BASE_URL={server.url}"})
    crib.call("fetch_url_via_jina", {"url": "https://example.com"})
    assert server.request.headers["Authorization"] == f"Bearer {KEY}"


def test_nothing_is_sent_or_paid_for_without_approval(crib, server, settings, closed_port):
    crib.build({"tools.txt": "send_mail\nsend_twilio\ngenerate_image"})
    env = settings("send_twilio") | settings("send_mail") | settings("generate_image")
    env |= {"TWILIO_ACCOUNT_SID": "AC1", "TWILIO_FROM_NUMBER": "+15005550006"}
    env |= {"EMAIL_SMTP_ADDR": f"127.0.0.1:{closed_port}", "EMAIL_SMTP_USER": "me@example.com"}
    picture = {"prompt": "A cat", "path": "cat.png"}
    for name, arguments in {
        "send_mail": {"recipient": "ada@example.com", "subject": "Hi", "body": "Hi"},
        "send_twilio": {"to_number": "+14155550123", "message": "Hi"},
        "generate_image": picture,
    }.items():
        assert "approv" in crib.error(name, arguments, env=env)
    assert not server.requests

    server.will({"data": [{"b64_json": base64.b64encode(PNG).decode()}]})
    assert "PNG image" in crib.call("generate_image", {"prompt": "A cat"}, env=env, trust=True)
    assert crib.call("generate_image", picture, env=env, trust=True) == "Saved the picture as cat.png."
    assert (crib.work / "cat.png").read_bytes() == PNG


@pytest.mark.parametrize(
    ("zone", "name", "offset"), [("Asia/Kathmandu", "Asia/Kathmandu", "+05:45"), ("ABC-3", "ABC", "+03:00")]
)
def test_the_zone_is_the_machines_unless_it_is_bound(zone, name, offset, crib):
    crib.build({"tools.txt": "get_current_time\nget_current_date\ntoday = get_current_date time_zone=Asia/Tokyo"})
    here = json.loads(crib.call("get_current_date", env={"TZ": zone}))
    assert (here["time_zone"], here["local"][-6:]) == (name, offset)
    assert crib.call("get_current_time", env={"TZ": zone}).endswith(f"(UTC{offset.replace(':', '')})")
    assert json.loads(crib.call("today", env={"TZ": zone}))["time_zone"] == "Asia/Tokyo"


@pytest.mark.parametrize(
    ("other", "sandbox"), [("geocode_place", "off"), pytest.param("in_poland", "on", marks=pytest.mark.needs("bwrap"))]
)
def test_geocoding_keeps_to_one_request_a_second_across_processes(other, sandbox, crib, server):
    arrivals = []

    def note(handler):
        arrivals.append(time.time())
        Say([])(handler)

    def geocode(name, query):
        env = {"TOOLCRIB_SANDBOX": sandbox, "TOOLCRIB_SANDBOX_NETWORK": "on"}
        return json.loads(crib.call(name, {"query": query}, env=env))["found"]

    server.will(note)
    tools = "geocode_place\nin_poland = geocode_place country_codes=pl language=pl"
    crib.build({"tools.txt": tools, ".env": f"NOMINATIM_BASE_URL={server.url}"})
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(geocode, [other, other, "in_poland", "in_poland"], ["Kraków", "Kraków", "Łódź", "Toruń"])
    assert list(found) == [False] * 4
    assert sorted(request.query["q"] for request in server.requests) == ["Kraków", "Toruń", "Łódź"]
    assert all(later - earlier > 0.98 for earlier, later in pairwise(arrivals))
