# @env ARXIV_MAX_RESULTS=3 How many papers to return
# @env ARXIV_BASE_URL=https://export.arxiv.org
# @meta read-only
import re
from xml.etree import ElementTree

from _http import endpoint, get, gist
from _search import Found, nothing
from _service import ServiceError, number

ATOM = {"": "http://www.w3.org/2005/Atom"}


def run(query: str) -> Found:
    """Search arXiv for scientific papers, and get the title, authors, date, link and abstract of the best matches.

    Args:
        query: Keywords and "quoted phrases", or arXiv's own syntax, such as: au:hinton AND ti:capsules.
    """
    if not re.search(r"\b(all|ti|au|abs|cat|co|jr|rn|id|submittedDate):\S", query):
        terms = re.findall(r'"[^"]+"|\w[\w.-]*', query)
        query = " ".join(term if term in ("AND", "OR", "ANDNOT") else f"all:{term}" for term in terms)
    params = {"search_query": query, "max_results": int(number("ARXIV_MAX_RESULTS", 3)), "sortBy": "relevance"}
    reply = get(endpoint("ARXIV_BASE_URL", "/api/query"), params=params, interval=3, expect=[400])
    try:
        papers = [_paper(entry) for entry in ElementTree.fromstring(reply.body).findall("entry", ATOM)]
    except ElementTree.ParseError:
        raise ServiceError(f"arXiv did not answer with a feed: {gist(reply.text)}") from None
    if papers and "/api/errors" in papers[0]["url"]:
        raise ServiceError(f"arXiv refused the search: {papers[0]['abstract']}")
    if reply.status == 400:
        raise reply.failure()
    return {"results": papers} if papers else nothing()


def _paper(entry: ElementTree.Element) -> dict[str, str]:
    def text(tag: str) -> str:
        return " ".join(entry.findtext(tag, "", ATOM).split())

    authors = [name.text or "" for name in entry.findall("author/name", ATOM)]
    return {
        "title": text("title"),
        "authors": ", ".join(authors[:10]) + (" et al." if authors[10:] else ""),
        "published": text("published")[:10],
        "url": text("id"),
        "abstract": text("summary"),
    }
