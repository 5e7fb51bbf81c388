# @env TAVILY_API_KEY! A key from app.tavily.com
# @env TAVILY_BASE_URL=https://api.tavily.com
# @meta read-only
import os

from _http import endpoint, post
from _search import Found, found


def run(query: str) -> Found:
    """Search the web for current information, through Tavily. Gives a short answer, and pages with an excerpt of each.

    Args:
        query: What to look for, in at most 400 characters.
    """
    search = {"query": query, "include_answer": True, "max_results": 5}
    reply = post(endpoint("TAVILY_BASE_URL", "/search"), json=search, bearer=os.environ["TAVILY_API_KEY"]).json()
    return found(reply["results"], snippet="content", answer=reply.get("answer"))
