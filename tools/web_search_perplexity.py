# @env PERPLEXITY_API_KEY! A key from perplexity.ai
# @env PERPLEXITY_WEB_SEARCH_MODEL A model, such as perplexity/sonar, in place of Perplexity's own quick choice
# @env PERPLEXITY_BASE_URL=https://api.perplexity.ai
# @meta read-only
import os

from _http import endpoint, post
from _search import MUST_SEARCH, Found, answered


def run(query: str) -> Found:
    """Search the web for current information, through Perplexity. Gives a written answer and its sources.

    Args:
        query: A question, with all that is needed to understand it.
    """
    model = os.environ.get("PERPLEXITY_WEB_SEARCH_MODEL")
    search = {"input": query, **({"model": model, **MUST_SEARCH} if model else {"effort": "fast"})}
    url = endpoint("PERPLEXITY_BASE_URL", "/v1/agent")
    return answered(post(url, json=search, bearer=os.environ["PERPLEXITY_API_KEY"], seconds=100).json())
