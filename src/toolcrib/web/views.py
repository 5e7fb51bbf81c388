"""Tools, agents, problems and results, as the JSON that the page and the API show."""

import base64
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from toolcrib.crib import Crib
from toolcrib.languages import LANGUAGES
from toolcrib.spec import Agent, CribError, Json, Problem, Result, Tool
from toolcrib.spec.dialects import DIALECTS, approximate_tokens, declare
from toolcrib.spec.dialects.references import inlined
from toolcrib.system.files import STOCK, read_text
from toolcrib.system.secrets import is_secret

_CONTEXT_LINES = 2
_MOST_EXCERPTS = 50


def encoded(value: object) -> bytes:
    """As JSON. Half a character, as a stray file name leaves in a text, has no UTF-8, so it goes as its escape."""
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")


def catalog(crib: Crib, home: Path) -> Json:
    agents = [
        {
            "name": agent.name,
            "summary": agent.description.partition("\n")[0],
            "tools": list(map(_listed, agent.tools)),
        }
        for agent in crib.agents
    ]
    root = "~" / crib.root.relative_to(home) if crib.root.is_relative_to(home) else crib.root
    return {"root": str(root), "tools": list(map(_listed, crib.tools)), "agents": agents}


def tool(tool: Tool, root: Path) -> Json:
    meta = tool.meta
    return _listed(tool) | {
        "description": tool.description,
        "agent": tool.agent,
        "parameters": inlined(tool.parameters),
        "bound": dict(tool.bound),
        "read_only": meta.read_only,
        "paths": meta.paths,
        "needs": [*meta.programs, *(variable.name for variable in meta.env if variable.required)],
        "examples": [example.arguments for example in meta.examples],
        "path": _place(tool.source, root),
        "line": tool.line,
        "has_source": tool.language in LANGUAGES,
        "declarations": {name: json.dumps(declare([tool], name)[0], ensure_ascii=False) for name in DIALECTS},
    }


def agent(agent: Agent, root: Path) -> Json:
    return {
        "name": agent.name,
        "description": agent.description,
        "path": _place(agent.folder, root),
        "variables": [variable._asdict() for variable in agent.variables],
        "starters": agent.starters,
        "has_documents": bool(agent.documents),
        "tools": list(map(_listed, agent.tools)),
    }


def problems(found: Sequence[Problem], root: Path) -> list[Json]:
    """Errors first, and the first of them with the lines around their place."""
    return [
        problem._asdict()
        | {
            "path": problem.path and _place(problem.path, root),
            "excerpt": _excerpt(problem) if number < _MOST_EXCERPTS else [],
        }
        for number, problem in enumerate(sorted(found, key=lambda problem: problem.warning))
    ]


def result(result: Result) -> Json:
    return {
        "text": result.text,
        "is_json": result.is_json,
        "outcome": result.outcome,
        "ms": round(result.seconds * 1000, 1),
        "attachments": attachments(result),
    }


def attachments(result: Result) -> list[Json]:
    return [{"media_type": kind, "base64": base64.b64encode(data).decode()} for kind, data in result.attachments]


def _place(path: Path, root: Path) -> str:
    for folder, prefix in ((root, ""), (STOCK, "stock: ")):
        if path.is_relative_to(folder):
            return f"{prefix}{path.relative_to(folder)}"
    return str(path)


def _listed(tool: Tool) -> Json:
    return {
        "label": tool.label,
        "name": tool.name,
        "summary": tool.description.partition("\n")[0],
        "language": tool.language,
        "confirm": tool.meta.confirm,
        "tokens": approximate_tokens(tool),
    }


def _excerpt(problem: Problem) -> list[tuple[int, str]]:
    path = problem.path
    if path and problem.line and not (is_secret(path) or is_secret(Path(os.path.realpath(path)))):
        with suppress(CribError):
            first = max(problem.line - _CONTEXT_LINES, 1)
            lines = read_text(path).removesuffix("\n").split("\n")[first - 1 : problem.line + _CONTEXT_LINES]
            return [(number, line[:300]) for number, line in enumerate(lines, first)]
    return []
