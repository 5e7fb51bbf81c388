"""Each search service's own requests and replies, as its documentation gives them."""

import pytest

from tests.stock.web.loopback import KEY, Say

QUERY = 'żółw & "hare" #1 +100%?'
NOTHING = {"results": [], "message": "Nothing was found. Try fewer or other words."}
HIT = {"title": "Cats", "url": "https://example.com/cats"}


def message(text, **fields):
    return {"type": "message", "content": [{"type": "output_text", "text": text, **fields}]}


def feed(*entries):
    entries = "".join(f"<entry>{entry}</entry>" for entry in entries)
    return f'<?xml version="1.0" encoding="UTF-8"?><feed xmlns="http://www.w3.org/2005/Atom">{entries}</feed>'


def test_tavily(script, server):
    server.will({"answer": "Purr.", "results": [{**HIT, "content": "Small.", "score": 0.9}]})
    assert script("web_search_tavily").run(QUERY) == {"answer": "Purr.", "results": [{**HIT, "snippet": "Small."}]}
    assert (server.request.path, server.request.json["query"]) == ("/search", QUERY)
    assert server.request.headers["Authorization"] == f"Bearer {KEY}"


def test_brave(script, server):
    server.will({"web": {"results": [{**HIT, "description": "A cat&#x27;s <life>"}]}})
    assert script("web_search_brave").run(QUERY) == {"results": [{**HIT, "snippet": "A cat's <life>"}]}
    assert (server.request.path, server.request.query["q"]) == ("/res/v1/web/search", QUERY)
    assert server.request.headers["X-Subscription-Token"] == KEY


def test_searxng(script, server):
    server.will({"results": [{**HIT, "content": "Small."}], "unresponsive_engines": [["bing", "timeout"]]})
    assert script("web_search_searxng").run(QUERY) == {"results": [{**HIT, "snippet": "Small."}]}
    assert server.request.query == {"q": QUERY, "format": "json"}


def test_searxng_with_json_off_says_how_to_turn_it_on(script, server):
    server.will(Say("Forbidden", 403))
    assert "add json to search.formats" in script("web_search_searxng").error("cats")


def test_searxng_whose_engines_failed_has_not_found_nothing(script, server):
    server.will({"results": [], "unresponsive_engines": [["bing", "timeout"], ["google", "CAPTCHA"]]})
    assert script("web_search_searxng").error("cats") == "SearXNG's engines failed: bing: timeout; google: CAPTCHA"


def test_perplexity(script, server):
    sources = {"type": "search_results", "results": [{**HIT, "id": 1, "snippet": "Small."}]}
    server.will({"status": "completed", "output": [sources, message("Purr.[1]")]})
    answer = script("web_search_perplexity").run(QUERY)
    assert answer == {"answer": "Purr.[1]", "results": [{**HIT, "snippet": "Small."}]}
    assert (server.request.path, server.request.json) == ("/v1/agent", {"input": QUERY, "effort": "fast"})


def test_a_model_named_to_perplexity_is_made_to_search(script, server):
    server.will({"output": []})
    script("web_search_perplexity", PERPLEXITY_WEB_SEARCH_MODEL="perplexity/sonar").run("cats")
    forced = {"tools": [{"type": "web_search"}], "tool_choice": "required"}
    assert server.request.json == {"input": "cats", "model": "perplexity/sonar", **forced}


def test_openai_gives_each_cited_page_once(script, server):
    citation = {"type": "url_citation", **HIT}
    server.will({"output": [{"type": "web_search_call"}, message("Purr.", annotations=[citation, citation])]})
    assert script("web_search_openai").run(QUERY) == {"answer": "Purr.", "results": [HIT]}
    sent = server.request.json
    assert (server.request.path, sent["input"], sent["tool_choice"]) == ("/responses", QUERY, "required")
    assert sent["store"] is False


@pytest.mark.parametrize("name", ["web_search_openai", "web_search_perplexity"])
def test_a_failed_run_is_not_an_empty_answer(name, script, server):
    server.will({"status": "failed", "error": {"message": "Overloaded"}, "output": []})
    assert script(name).error("cats") == "The search ended as failed: Overloaded"


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("search_arxiv", feed()),
        ("search_wikipedia", {"batchcomplete": True}),
        ("web_search_brave", {"type": "search"}),
        ("web_search_openai", {"status": "completed", "output": []}),
        ("web_search_perplexity", {"status": "completed", "output": [{"type": "search_results", "results": None}]}),
        ("web_search_searxng", {"results": [], "unresponsive_engines": []}),
        ("web_search_tavily", {"results": [], "answer": None}),
    ],
)
def test_finding_nothing_is_said_in_words(name, reply, script, server):
    server.will(reply)
    assert script(name).run("cats") == NOTHING


def test_wikipedia_gives_articles_best_first(script, server):
    pages = [{"index": n, "title": f"T{n}", "fullurl": f"https://w.example/{n}", "extract": f"E{n}"} for n in (2, 1)]
    server.will({"query": {"pages": pages}})
    tool = script("search_wikipedia", WIKIPEDIA_BASE_URL=server.url + "/{language}", WEB_CONTACT="ada@example.com")
    first, second = tool.run(QUERY, "PL")["results"]
    assert (first, second["title"]) == ({"title": "T1", "url": "https://w.example/1", "snippet": "E1"}, "T2")
    assert (server.request.path, server.request.query["gsrsearch"]) == ("/pl/w/api.php", QUERY)
    assert server.request.headers["User-Agent"] == "toolcrib/1 (ada@example.com)"


def test_wikipedia_suggests_a_spelling(script, server):
    server.will({"query": {"searchinfo": {"suggestion": "einstein"}}})
    assert script("search_wikipedia").run("einstien")["message"] == "Nothing was found. Did you mean 'einstein'?"


def test_wikipedia_reports_an_error_with_status_200(script, server):
    server.will({"error": {"code": "missingparam", "info": "A search is needed."}})
    assert script("search_wikipedia").error("") == "Wikipedia refused the search: A search is needed."


def test_a_language_cannot_name_another_host(script, server):
    assert "not the code of a Wikipedia edition" in script("search_wikipedia").error("cats", "localhost/#")
    assert not server.requests


def test_arxiv(script, server):
    authors = "".join(f"<author><name>{name}</name></author>" for name in ("Erdős", "Rényi"))
    paper = "<id>http://arxiv.org/abs/1</id><title>Random\n  graphs</title><summary> If p &lt; 1.\n</summary>"
    server.will(feed(f"{paper}<published>1959-01-02T00:00:00Z</published>{authors}"))
    [found] = script("search_arxiv", ARXIV_MAX_RESULTS=7).run("graphs")["results"]
    assert list(found.values()) == [
        "Random graphs",
        "Erdős, Rényi",
        "1959-01-02",
        "http://arxiv.org/abs/1",
        "If p < 1.",
    ]
    assert server.request.query["max_results"] == "7"


@pytest.mark.parametrize(
    ("query", "sent"),
    [
        ('BERT: "masked tokens" (GPT-4)', 'all:BERT all:"masked tokens" all:GPT-4'),
        ("cats AND dogs", "all:cats AND all:dogs"),
        ("au:hinton AND cat:cs.LG", "au:hinton AND cat:cs.LG"),
    ],
)
def test_arxiv_takes_plain_words_or_its_own_syntax(query, sent, script, server):
    server.will(feed())
    script("search_arxiv").run(query)
    assert server.request.query["search_query"] == sent


@pytest.mark.parametrize("status", [200, 400])
def test_an_arxiv_error_is_not_a_paper(status, script, server):
    server.will(Say(feed("<id>http://arxiv.org/api/errors#x</id><summary>malformed query</summary>"), status))
    assert script("search_arxiv").error("ti:(") == "arXiv refused the search: malformed query"


def test_wolframalpha_gives_the_pods_that_have_text(script, server):
    pods = [{"title": "Plot", "subpods": [{"plaintext": ""}]}, {"title": "Roots", "subpods": [{"plaintext": "x = 1"}]}]
    server.will({"queryresult": {"success": True, "error": False, "pods": pods}})
    assert script("search_wolframalpha").run(QUERY) == "Roots:\nx = 1"
    assert (server.request.query["input"], server.request.query["appid"]) == (QUERY, KEY)


@pytest.mark.parametrize(
    ("guesses", "advice"),
    [(None, "Try simpler words."), ({"val": "pi"}, "Did you mean: pi?"), ([{"val": "pi"}], "Did you mean: pi?")],
)
def test_wolframalpha_with_no_answer(guesses, advice, script, server):
    server.will({"queryresult": {"success": False, "error": False, "didyoumeans": guesses}})
    assert script("search_wolframalpha").run("pie") == f"Wolfram|Alpha has no answer. {advice}"


def test_wolframalpha_reports_a_bad_key_with_status_200(script, server):
    server.will({"queryresult": {"success": False, "error": {"code": "1", "msg": f"Invalid appid {KEY}"}}})
    assert script("search_wolframalpha").error("pi") == "Wolfram|Alpha refused the query: Invalid appid ***"


@pytest.fixture
def aichat(script, server, tmp_path):
    client = f"{{type: gemini, api_base: '{server.url}', api_key: '{KEY}', models: [{{name: m}}]}}"
    (tmp_path / "config.yaml").write_text(f"stream: false\nclients: [{client}]\n")
    return script("web_search_aichat", AICHAT_CONFIG_DIR=tmp_path, WEB_SEARCH_MODEL="gemini:m")


@pytest.mark.needs("aichat")
def test_aichat_is_made_to_search_and_takes_the_query_as_text(aichat, server):
    server.will({"candidates": [{"content": {"parts": [{"text": "Purr."}]}}]})
    assert aichat.run("--help") == {"answer": "Purr.", "results": []}
    assert server.request.json["tools"] == [{"google_search": {}}]
    assert server.request.json["contents"][0]["parts"] == [{"text": "--help"}]


@pytest.mark.needs("aichat")
def test_a_failure_of_aichat_is_reported(aichat, server):
    server.will(Say({"error": {"status": "RESOURCE_EXHAUSTED", "message": "Out of quota"}}, 429))
    assert "Out of quota" in aichat.error("cats")
