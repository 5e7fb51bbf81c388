# @env SEARXNG_BASE_URL! A SearXNG instance that has json among its search.formats
# @meta read-only
from _http import endpoint, get
from _search import Found, found
from _service import ServiceError


def run(query: str) -> Found:
    """Search the web for current information, through SearXNG. Gives pages, best first, with a snippet of each.

    Args:
        query: What to look for.
    """
    reply = get(endpoint("SEARXNG_BASE_URL", "/search"), params={"q": query, "format": "json"}, expect=[403])
    if reply.status == 403:
        raise ServiceError("SearXNG answered 403. Its owner must add json to search.formats in settings.yml.")
    page = reply.json()
    if not page["results"] and (failures := page.get("unresponsive_engines")):
        raise ServiceError(f"SearXNG's engines failed: {'; '.join(': '.join(failure) for failure in failures)}")
    return found(page["results"][:8], snippet="content")
