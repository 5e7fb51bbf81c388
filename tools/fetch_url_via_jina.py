# @env JINA_API_KEY A key from jina.ai, for more than 20 pages a minute
# @env JINA_BASE_URL=https://r.jina.ai
# @meta read-only
import os
import re

from _http import endpoint, post, web_url
from _service import ServiceError


def run(url: str) -> str:
    """Read a public web page as Markdown through Jina Reader, an outside service that runs the page's JavaScript.

    Args:
        url: The whole URL, starting with https:// or http://.
    """
    target = web_url(url.strip(), "The url")
    key = os.environ.get("JINA_API_KEY", "")
    # In the body, not the path, so that a #route survives.
    page = post(endpoint("JINA_BASE_URL", "/"), json={"url": str(target)}, bearer=key, seconds=60).text
    preamble = page.partition("Markdown Content:")[0]
    if failed := re.search(r"^Warning: Target URL returned error (.*)", preamble, re.MULTILINE):
        raise ServiceError(f"{target.host} answered {failed[1]}")
    return page if page.strip() else "The page has no text."
