"""One shape of result for every web search, so that any of them can be `web_search`."""

from collections.abc import Iterable, Mapping
from typing import Any

from _service import ServiceError

Found = dict[str, Any]

MUST_SEARCH = {"tools": [{"type": "web_search"}], "tool_choice": "required"}
"""For a request in the form of OpenAI's Responses API. A model that is left the choice may answer from memory."""


def found(hits: Iterable[Mapping[str, Any]], *, snippet: str = "snippet", answer: str | None = None) -> Found:
    """Each hit's title, URL and the field named by `snippet`, once for each URL, after the service's answer if any."""
    results: dict[str, dict[str, str]] = {}
    for hit in hits:
        fields = {"title": hit.get("title"), "url": hit["url"], "snippet": hit.get(snippet)}
        results.setdefault(hit["url"], {name: value for name, value in fields.items() if value})
    if answer:
        return {"answer": answer, "results": list(results.values())}
    return {"results": list(results.values())} if results else nothing()


def nothing(suggestion: str | None = None) -> Found:
    advice = f"Did you mean {suggestion!r}?" if suggestion else "Try fewer or other words."
    return {"results": [], "message": f"Nothing was found. {advice}"}


def answered(response: Mapping[str, Any]) -> Found:
    """A searching model's answer and sources, from a reply in the form of OpenAI's Responses API."""
    if (status := response.get("status", "completed")) != "completed":
        why = response.get("error") or response.get("incomplete_details") or {}
        raise ServiceError(f"The search ended as {status}: {why.get('message') or why.get('reason') or 'no reason'}")
    parts = [part for item in response["output"] if item["type"] == "message" for part in item["content"]]
    listed = [hit for item in response["output"] if item["type"] == "search_results" for hit in item["results"] or ()]
    cited = [note for part in parts for note in part.get("annotations") or () if note.get("url")]
    return found(listed + cited, answer="".join(part.get("text") or part.get("refusal") or "" for part in parts))
