# @env WIKIPEDIA_BASE_URL=https://{language}.wikipedia.org
# @env WEB_CONTACT Your email address or site, for the User-Agent; free services ask for one
# @meta read-only
import re

from _http import endpoint, get
from _search import Found, found, nothing
from _service import ServiceError

SEARCH = {"action": "query", "format": "json", "formatversion": 2, "generator": "search", "gsrlimit": 3}
DETAILS = {"gsrinfo": "suggestion", "prop": "extracts|info", "exintro": 1, "explaintext": 1, "inprop": "url"}


def run(query: str, language: str = "en") -> Found:
    """Search Wikipedia, and get the introductions of the three best articles. Good for people, places and concepts.

    Args:
        query: A title or a few keywords.
        language: The code of the edition to search, such as en, de or ja.
    """
    if not re.fullmatch(r"[a-zA-Z][a-zA-Z-]{1,15}", language):
        raise ValueError(f"{language!r} is not the code of a Wikipedia edition, such as en or de.")
    url = endpoint("WIKIPEDIA_BASE_URL", "/w/api.php").replace("{language}", language.lower())
    reply = get(url, params={**SEARCH, **DETAILS, "gsrsearch": query}).json()
    if "error" in reply:
        raise ServiceError(f"Wikipedia refused the search: {reply['error']['info']}")
    answer = reply.get("query", {})
    if pages := sorted(answer.get("pages", []), key=lambda page: page["index"]):
        return found(({**page, "url": page["fullurl"]} for page in pages), snippet="extract")
    return nothing(answer.get("searchinfo", {}).get("suggestion"))
