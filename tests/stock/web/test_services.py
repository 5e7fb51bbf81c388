"""What holds for every tool that calls a web API."""

import gzip
import time
from email.utils import formatdate
from urllib.parse import quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.stock.web.loopback import CALLS, KEY, Say, drip, flood, hang_up, load, redirect

every_tool = pytest.mark.parametrize("name", CALLS)
NOTHING = {"results": []}

pytestmark = pytest.mark.slow


@pytest.fixture
def naps(monkeypatch):
    """The waits that were asked for, none of which is sat through."""
    asked = []
    monkeypatch.setattr(time, "sleep", asked.append)
    return asked


@every_tool
def test_a_refusal_is_given_in_the_words_of_the_service_but_without_the_key(name, script, server):
    tool = script(name, SOME_API_KEY=KEY)
    server.will(Say({"error": {"message": f"Bad key {KEY} in /?appid={quote_plus(KEY)}"}}, 401))
    assert tool.error(**CALLS[name]) == "127.0.0.1 answered 401 Unauthorized: Bad key *** in /?appid=***"
    assert len(server.requests) == 1


@every_tool
def test_a_429_is_tried_three_times(name, script, server, naps):
    server.will(Say("<html><h1>Rate exceeded.</h1></html>", 429))
    error = script(name).error(**CALLS[name])
    assert error == "127.0.0.1 answered 429 Too Many Requests: Rate exceeded. (try again later)"
    assert len(server.requests) == 3


@every_tool
def test_a_reply_that_drips_is_given_up_on(name, script, server):
    server.will(drip)
    assert script(name, WEB_TIMEOUT=0.1).error(**CALLS[name]) == "127.0.0.1 did not answer within 0.1 seconds."


@pytest.mark.parametrize("name", sorted(CALLS.keys() - {"fetch_url_via_jina"}))
def test_a_login_page_in_place_of_the_reply_is_an_error(name, script, server):
    server.will("<!doctype html><html><style>p {}</style><p>Sign in to the Wi&#8209;Fi<br></html>")
    assert script(name).error(**CALLS[name]).endswith(": Sign in to the Wi‑Fi")


def test_a_short_retry_after_is_obeyed(script, server, naps):
    server.will(Say("", 429, {"Retry-After": "4"}), NOTHING)
    assert script("web_search_tavily").run("cats")["results"] == []
    assert naps == [4]


@pytest.mark.parametrize("as_date", [False, True])
def test_a_long_retry_after_is_passed_on(as_date, script, server, naps, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_800_000_000)
    server.will(Say("", 429, {"Retry-After": formatdate(1_800_000_600, usegmt=True) if as_date else "600"}))
    assert script("web_search_tavily").error("cats").endswith("(try again in 600 seconds)")
    assert (naps, len(server.requests)) == ([], 1)


@pytest.mark.parametrize(
    "body",
    [{"detail": {"error": "No."}}, {"error": True, "reason": "No."}, {"code": 1, "message": "No."}, "No.\n"],
    ids=["tavily", "open-meteo", "twilio", "plain"],
)
def test_the_message_is_found_wherever_a_service_keeps_it(body, script, server):
    server.will(Say(body, 400))
    assert script("web_search_tavily").error("cats") == "127.0.0.1 answered 400 Bad Request: No."


def test_a_key_is_blanked_before_a_long_message_is_cut(script, server):
    server.will(Say("x" * 290 + KEY, 500))
    assert script("web_search_tavily").error("cats").endswith("x***")


def test_a_key_does_not_follow_a_redirect(script, server):
    server.will(redirect(f"{server.url}/moved?token={KEY}"))
    assert script("web_search_brave").error("cats") == f"127.0.0.1 answered 302 Found: {server.url}/moved"
    assert len(server.requests) == 1


def test_a_key_in_the_url_is_not_shown_when_the_connection_fails(script, server, closed_port):
    server.will(hang_up)
    assert "The reply from 127.0.0.1 was broken" in script("search_wolframalpha").error("2+2")
    tool = script("search_wolframalpha", WOLFRAM_BASE_URL=f"http://127.0.0.1:{closed_port}")
    assert tool.error("2+2").startswith("Cannot connect to 127.0.0.1")


def test_a_key_pasted_with_a_line_end_works(script, server):
    server.will(NOTHING)
    script("web_search_tavily", TAVILY_API_KEY=f" {KEY}\r\n").run("cats")
    assert server.request.headers["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("key", [f"{KEY}\nX-Other: 1", f"“{KEY}”"])
def test_a_key_that_cannot_be_a_header_is_not_sent_or_shown(key, script, server):
    assert "Authorization header" in script("web_search_tavily", TAVILY_API_KEY=key).error("cats")
    assert not server.requests


@pytest.mark.parametrize("url", ["", "localhost:8080", "ftp://localhost", "http://localhost:port"])
def test_a_bad_base_url_is_named(url, script):
    assert script("web_search_searxng", SEARXNG_BASE_URL=url).error("cats").startswith("SEARXNG_BASE_URL must be")


def test_a_base_url_may_have_a_path_a_login_and_a_final_slash(script, server):
    server.will(NOTHING)
    script("web_search_searxng", SEARXNG_BASE_URL=f"http://ada:pw@127.0.0.1:{server.port}/searx/").run("cats")
    assert (server.request.path, server.request.headers["Authorization"]) == ("/searx/search", "Basic YWRhOnB3")


def test_a_bad_timeout_is_named(script):
    assert script("web_search_tavily", WEB_TIMEOUT="soon").error("cats").startswith("WEB_TIMEOUT is 'soon'")


def test_a_missing_field_is_named(script, server):
    server.will({"hits": []})
    assert script("web_search_tavily").error("cats") == "The service's reply has no 'results'; it has: hits."


def test_a_reply_is_bounded_in_size_packed_or_not(script, server):
    server.will(flood(), Say(gzip.compress(b" " * (21 << 20), 1), headers={"Content-Encoding": "gzip"}))
    for _ in range(2):
        assert "larger than the limit of 20 MB" in script("web_search_tavily").error("cats")


@given(st.text() | st.from_regex(r"(<script|<style>|</|<a|&#|[>{}\[\]\":]|error|message)*"), st.text())
def test_any_failing_reply_gives_one_short_line(body, retry_after):
    http = load("_http")
    headers = http.httpx.Headers({"Retry-After": retry_after.encode()})
    message = str(http.Reply(http.httpx.URL("http://localhost"), 429, headers, body.encode() * 500).failure())
    assert len(message) < 500
    assert "\n" not in message
