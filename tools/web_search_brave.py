# @env BRAVE_API_KEY! A key from brave.com/search/api
# @env BRAVE_BASE_URL=https://api.search.brave.com
# @meta read-only
import html
import os

from _http import endpoint, get
from _search import Found, found


def run(query: str) -> Found:
    """Search the web for current information, through Brave. Gives pages, best first, with a snippet of each.

    Args:
        query: What to look for, in at most 50 words.
    """
    reply = get(
        endpoint("BRAVE_BASE_URL", "/res/v1/web/search"),
        params={"q": query, "count": 8, "text_decorations": False, "result_filter": "web"},
        headers={"X-Subscription-Token": os.environ["BRAVE_API_KEY"].strip(), "Accept": "application/json"},
    ).json()
    hits = reply["web"]["results"] if reply.get("web") else []
    return found({**hit, "snippet": html.unescape(hit.get("description") or "")} for hit in hits)
