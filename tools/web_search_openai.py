# @env OPENAI_API_KEY! A key from platform.openai.com
# @env OPENAI_WEB_SEARCH_MODEL=gpt-6-luna
# @env OPENAI_BASE_URL=https://api.openai.com/v1
# @meta read-only
import os

from _http import endpoint, post
from _search import MUST_SEARCH, Found, answered


def run(query: str) -> Found:
    """Search the web for current information, through OpenAI. Gives a written answer, and the pages that it cites.

    Args:
        query: A question, with all that is needed to understand it.
    """
    search = {"input": query, "model": os.environ["OPENAI_WEB_SEARCH_MODEL"], "store": False, **MUST_SEARCH}
    url = endpoint("OPENAI_BASE_URL", "/responses")
    return answered(post(url, json=search, bearer=os.environ["OPENAI_API_KEY"], seconds=100).json())
