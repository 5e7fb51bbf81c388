"""Searching an agent's documents, and finding tools with the same engine.

A build imports this whether or not any agent has documents, so the rest of the package is imported where it is used.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

from toolcrib.spec import Agent, Meta, Problem, Tool, object_schema
from toolcrib.system.home import Env

MOST_RESULTS = 50


def search_tool(agent: Agent) -> Tool:
    """The function that an agent with documents gets. `retrieval.service` answers it."""
    parameters = {
        "query": {"type": "string", "description": "A question, or the words that the passage would contain"},
        "k": {
            "type": "integer",
            "description": "How many passages to return",
            "default": 5,
            "minimum": 1,
            "maximum": MOST_RESULTS,
        },
    }
    return Tool(
        name="search_documents",
        description="Search this agent's documents. Returns the best passages, each with its source.\n"
        "Use it before answering anything that the documents may cover, and cite the sources.",
        schema=object_schema(parameters, ["query"]),
        meta=Meta(read_only=True),
        language="search",
        source=agent.folder / "index.yaml",
        function="search_documents",
        details={"documents": list(agent.documents)},
        agent=agent.name,
    )


def index(root: Path, agent: Agent, env: Env, progress: Callable[[int, int], None]) -> list[Problem]:
    """Bring an agent's index up to date. `progress` is told how much is done, and of how much."""
    from toolcrib.retrieval import indexing, sources

    return indexing.build(sources.Shelf(root, agent.folder, agent.documents, env), progress)


def check(root: Path, agent: Agent, env: Env) -> list[Problem]:
    """The entries that match nothing, or may not be read. URLs are not tried."""
    from toolcrib.retrieval import sources

    return sources.scan(sources.Shelf(root, agent.folder, agent.documents, env)).problems


def documents(root: Path, agent: Agent, env: Env) -> list[str]:
    """The sources that a search can name: URLs, and paths, which start from the agent's folder if they are in it."""
    from toolcrib.retrieval import indexing, sources

    return indexing.listed(sources.Shelf(root, agent.folder, agent.documents, env))


def read_document(root: Path, agent: Agent, source: str, env: Env) -> str:
    """The whole text of one of `documents`. Anything else is refused."""
    from toolcrib.retrieval import indexing, sources

    return indexing.text_of(sources.Shelf(root, agent.folder, agent.documents, env), source)


def find_tools(tools: Sequence[Tool], query: str, k: int) -> list[Tool]:
    """The tools that best fit a description of a job, best first."""
    from toolcrib.retrieval import tools as finder

    return finder.find(tools, query, k)
