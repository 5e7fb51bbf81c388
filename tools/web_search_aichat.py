# @env WEB_SEARCH_MODEL! A model of AIChat's that can search: one of gemini, vertexai, ernie or perplexity
# @meta require-tools aichat
# @meta read-only
import json
import os
import subprocess

from _search import Found, found
from _service import ServiceError

GOOGLE: object = {"tools": [{"google_search": {}}]}
# What a request must hold for each provider to search. Others search unasked, or not at all.
SWITCHES = {"gemini": GOOGLE, "vertexai": GOOGLE, "ernie": {"web_search": {"enable": True}}}


def run(query: str) -> Found:
    """Search the web for current information, through AIChat. Gives an answer written by a model that searches.

    Args:
        query: A question, with all that is needed to understand it.
    """
    model, env = os.environ["WEB_SEARCH_MODEL"], dict(os.environ)
    if (client := model.partition(":")[0]) in SWITCHES:
        env[f"AICHAT_PATCH_{client.upper()}_CHAT_COMPLETIONS"] = json.dumps({".*": {"body": SWITCHES[client]}})
    # On stdin, a query cannot pass for an option.
    done = subprocess.run(["aichat", "--model", model], input=query, env=env, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise ServiceError(f"aichat failed: {done.stderr.strip()}")
    return found([], answer=done.stdout.strip())
