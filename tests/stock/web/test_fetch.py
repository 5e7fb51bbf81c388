import gzip
import socket
import sys
from ipaddress import ip_address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.stock.web.loopback import KEY, Say, Server, drip, flood, load, page, redirect

PDF = b"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 26>> stream
BT /F 9 Tf (A paper) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
startxref
0
%%EOF
"""

pytestmark = pytest.mark.slow


@pytest.fixture
def fetch(script):
    return script("fetch_url", TOOLCRIB_ALLOW_PRIVATE="127.0.0.1")


@pytest.fixture
def server6():
    try:
        server = Server("::1")
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    with server:
        yield server


@pytest.fixture
def lookups(monkeypatch):
    """The names looked up. Any under .test is at 127.0.0.1, and no other name may be asked for."""
    names, real = [], socket.getaddrinfo

    def resolve(host, *arguments, **options):
        if host != "127.0.0.1":
            names.append(host)
            if not host.endswith(".test"):
                raise socket.gaierror("Name or service not known")
        return real("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return names


def test_a_page_becomes_clean_markdown(fetch, server):
    html = """<html><head><title>Tea &amp; cake</title><style>p {}</style><script>track("<p>")</script></head>
        <nav><a href="/">Home</a></nav><form><header><h2>Brewing</h2></header>
        <p>Use <b>hot</b> <a href="water?a=1&amp;b=2">water</a>. <img alt="A pot" src="data:image/png;base64,AAAA">
        <ul><li>Green<li>Black</ul><table><tr><th>Tea<th>°C<tr><td>Green<td>80</table>
        <pre><code class="language-py">if hot:\n    pour()</code></pre></form>"""
    server.will(page(html))
    assert fetch.run(f"{server.url}/tea/brewing").split("\n\n") == [
        "# Tea & cake",
        "## Brewing",
        f"Use **hot** [water]({server.url}/tea/water?a=1&b=2). A pot",
        "- Green\n- Black",
        "| Tea | °C |\n| --- | --- |\n| Green | 80 |",
        "```py\nif hot:\n    pour()\n```",
    ]


@pytest.mark.parametrize(
    "reply",
    [
        page("<p>Żółć".encode()),
        page("<p>Żółć\r\n".encode("utf-8-sig")),
        page("<p>Żółć".encode("utf-16")),
        page("<p>Żółć".encode("iso-8859-2"), "TEXT/HTML; charset=ISO-8859-2"),
        page("<meta charset=windows-1250><p>Żółć".encode("cp1250")),
        page(gzip.compress("<p>Żółć".encode()), Content_Encoding="gzip"),
        page("Żółć", "text/plain"),
        Say("Żółć"),
    ],
)
def test_text_reads_the_same_however_it_is_sent(reply, fetch, server):
    server.will(reply)
    assert fetch.run(server.url) == "Żółć"


@pytest.mark.parametrize(
    ("reply", "result"),
    [
        (page('{"a": "<b>"}', "application/json"), '{"a": "<b>"}'),
        (page(b"\x89PNG\0", "image/png"), b"\x89PNG\0"),
        (page(PDF, "application/octet-stream"), "A paper"),
    ],
    ids=["json", "image", "pdf"],
)
def test_what_is_not_html(reply, result, fetch, server):
    server.will(reply)
    assert fetch.run(server.url) == result


def test_a_page_that_needs_javascript_says_so(fetch, server):
    server.will(page("<title>App</title><div id=app></div><script>render()</script>"))
    assert "need JavaScript" in fetch.run(server.url)


def test_what_is_nested_too_deep_to_read_is_not_dropped_in_silence(fetch, server):
    server.will(page("Top" + "<div>" * 5000 + "Bottom"))
    assert "deeper nodes were skipped" in fetch.run(server.url)


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (Say("<h1>No such page</h1>", 404), "127.0.0.1 answered 404 Not Found: No such page"),
        (Say("", 429, {"Retry-After": "60"}), "(try again in 60 seconds)"),
        (page(b"PK\3\4\0\0", "application/zip"), "not a page but 6 bytes of application/zip"),
        (page(PDF[:60], "application/pdf"), "The PDF cannot be read"),
        (page(b"not packed", Content_Encoding="gzip"), "was broken"),
        (page(b"\x1b\x03", Content_Encoding="br"), "packed with br"),
        (Say("cut short", headers={"Content-Length": 100}), "was broken"),
        (flood(), "larger than the limit of 20 MB"),
        (redirect("/again"), "redirects more than 10 times"),
        (redirect("file:///no/such/file"), "redirects to must be a whole http:// or https:// URL"),
        (redirect("http://127.0.0.1:port/"), "was broken"),
    ],
)
def test_failures(reply, error, fetch, server):
    server.will(reply)
    assert error in fetch.error(server.url)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_small_page_cannot_take_all_the_memory(fetch, server):
    server.will(page(f'<base href="/{"a" * 100_000}/">' + "<a href=x>y</a>" * 15_000))
    assert fetch.error(server.url) == "The HTML cannot be read: it takes too much memory."


def test_time_is_bounded(fetch, server, monkeypatch):
    monkeypatch.setenv("WEB_TIMEOUT", "0.1")
    server.will(drip)
    assert fetch.error(server.url) == "127.0.0.1 did not answer within 0.1 seconds."


def test_a_redirect_keeps_cookies_and_its_own_body_is_not_read(fetch, server):
    server.will(flood(302, **{"Location": "/new/", "Set-Cookie": "seen=1"}), page("<a href=next>On</a>"))
    assert fetch.run(server.url) == f"[On]({server.url}/new/next)"
    assert server.requests[1].headers["Cookie"] == "seen=1"


@pytest.mark.parametrize("url", ["", "localhost", "file:///no/such/file", "ftp://localhost/", "http://", "http://[::1"])
def test_only_web_urls_are_taken(url, fetch):
    assert fetch.error(url).startswith("The url must be a whole http:// or https:// URL")


def test_a_host_that_is_unknown_or_down(fetch, lookups, closed_port):
    assert fetch.error("http://nowhere.invalid") == "Cannot connect to nowhere.invalid: Name or service not known"
    assert fetch.error(f"http://127.0.0.1:{closed_port}").startswith("Cannot connect to 127.0.0.1: ")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "127.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])
def test_loopback_is_refused_however_it_is_spelt(host, script, server):
    assert "TOOLCRIB_ALLOW_PRIVATE" in script("fetch_url").error(f"http://{host}:{server.port}/")
    assert not server.requests


def test_a_redirect_is_checked_too(fetch, server, server6):
    server.will(redirect(server6.url))
    assert fetch.error(server.url).startswith("Refused: ::1 is at ::1, which is not a public address.")
    assert (len(server.requests), len(server6.requests)) == (1, 0)


@pytest.mark.parametrize("allowed", ["*", "::1", "127.0.0.0/8, ::1/128"])
def test_the_user_can_allow_an_address(allowed, script, server6):
    server6.will("Hello")
    assert script("fetch_url", TOOLCRIB_ALLOW_PRIVATE=allowed).run(server6.url) == "Hello"


def test_a_bad_allowance_allows_nothing(script, server):
    assert "Set it to *, or to addresses" in script("fetch_url", TOOLCRIB_ALLOW_PRIVATE="no").error(server.url)


def test_a_name_is_looked_up_once_and_its_certificate_is_still_checked(fetch, lookups, certified):
    with Server(tls=certified("site.test")) as server:
        server.will("Hello", redirect(f"https://other.test:{server.port}"))
        assert fetch.run(f"https://site.test:{server.port}") == "Hello"
        assert (lookups, server.request.headers["Host"]) == (["site.test"], f"site.test:{server.port}")
        assert "not valid for 'other.test'" in fetch.error(f"https://site.test:{server.port}")


def test_a_proxy_is_used_only_when_every_address_is_allowed(script, server, lookups):
    server.will("Through the proxy")
    assert "the proxy is used only with" in script("fetch_url", http_proxy=server.url).error("http://site.invalid")
    assert script("fetch_url", TOOLCRIB_ALLOW_PRIVATE="*").run("http://site.invalid") == "Through the proxy"


# The next tests judge addresses, and connect to none.
NOT_PUBLIC = """0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 168.63.129.16 169.254.169.254 172.16.0.1 192.0.0.192 192.168.1.1
    198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1
    64:ff9b:1::1 2001::1 2001:db8::1 2002:a00:1:: fd00::1 fe80::1%eth0 fec0::1 ff0e::1"""
PUBLIC = "1.1.1.1 100.128.0.1 172.32.0.1 2606:4700::1111 ::ffff:1.1.1.1 64:ff9b::1.1.1.1"


def test_which_addresses_are_public():
    is_public = load("_internet").is_public
    assert [text for text in f"{NOT_PUBLIC} {PUBLIC}".split() if is_public(ip_address(text))] == PUBLIC.split()


@given(st.ip_addresses(v=4), st.sampled_from(["::ffff:", "64:ff9b::"]))
def test_an_address_in_ipv6_dress_is_judged_as_itself(address, prefix):
    is_public = load("_internet").is_public
    assert is_public(ip_address(f"{prefix}{address}")) == is_public(address)


@given(st.lists(st.sampled_from(["<table>", "<td>", "<a href=", "<title>", "</", "<!--", "<li>", ">"]) | st.text()))
def test_any_html_gives_text(parts):
    assert "Start" in load("_convert").markdown("<p>Start</p>" + "".join(parts), "http://localhost/")


def test_jina_is_given_the_whole_url_and_the_key(script, server):
    text = "Title: Errors\n\nMarkdown Content:\nWarning: Target URL returned error 404 is what it prints."
    server.will(text)
    assert script("fetch_url_via_jina").run("https://example.com/#/route?a=1") == text
    assert server.request.json == {"url": "https://example.com/#/route?a=1"}
    assert server.request.headers["Authorization"] == f"Bearer {KEY}"


def test_jina_needs_no_key(script, server):
    assert script("fetch_url_via_jina", JINA_API_KEY="").run("https://example.com") == "The page has no text."
    assert "Authorization" not in server.request.headers


def test_a_page_that_failed_for_jina_is_a_failure(script, server):
    server.will("Title: Oops\n\nWarning: Target URL returned error 404: Not Found\n\nMarkdown Content:\nOops")
    assert script("fetch_url_via_jina").error("https://example.com/x") == "example.com answered 404: Not Found"
