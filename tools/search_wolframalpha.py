# @env WOLFRAM_API_ID! An AppID from developer.wolframalpha.com
# @env WOLFRAM_BASE_URL=https://api.wolframalpha.com
# @meta read-only
import os

from _http import endpoint, get
from _service import ServiceError


def run(query: str) -> str:
    """Ask Wolfram|Alpha for a computed answer: mathematics, units, dates, science and statistics.

    Args:
        query: A short question or expression in English, such as "integrate x^2 sin x" or "population of Peru".
    """
    params = {"appid": os.environ["WOLFRAM_API_ID"].strip(), "input": query, "output": "json", "format": "plaintext"}
    result = get(endpoint("WOLFRAM_BASE_URL", "/v2/query"), params=params).json()["queryresult"]
    if isinstance(error := result.get("error"), dict):
        raise ServiceError(f"Wolfram|Alpha refused the query: {error['msg']}")
    sections = [
        f"{pod['title']}:\n{text}"
        for pod in result.get("pods", [])
        if (text := "\n".join(part["plaintext"] for part in pod.get("subpods", []) if part.get("plaintext")))
    ]
    if sections:
        return "\n\n".join(sections)
    guesses = result.get("didyoumeans") or []
    words = [guess["val"] for guess in ([guesses] if isinstance(guesses, dict) else guesses)]
    return "Wolfram|Alpha has no answer. " + (f"Did you mean: {'; '.join(words)}?" if words else "Try simpler words.")
