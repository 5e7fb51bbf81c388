"""`build/manifest`: every built tool and agent, one a line as `KEY<tab>JSON`, so that a call decodes only its own.

The keys are `tool`, `agent:` and `agent:function`. Paths are relative, so a crib can move.
"""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

from toolcrib.spec import Agent, AgentVariable, Example, Json, Meta, Tool, Variable
from toolcrib.system.files import STOCK, STOCK_SCRIPTS

PATH = "build/manifest"
_IN_STOCK = "stock:"


def encode(root: Path, tools: Iterable[Tool], agents: Iterable[Agent]) -> bytes:
    records = [(tool.label, tool_record(root, tool)) for tool in tools]
    for agent in agents:
        names = {"tools": [tool.name for tool in agent.tools], "hidden": [tool.name for tool in agent.hidden]}
        records.append((f"{agent.name}:", {**agent._asdict(), **names, "folder": _relative(root, agent.folder)}))
        records += [(tool.label, tool_record(root, tool)) for tool in (*agent.tools, *agent.hidden)]
    return "".join(f"{key}\t{json.dumps(record)}\n" for key, record in records).encode()


def split(data: bytes) -> dict[str, bytes]:
    return {
        key.decode(errors="replace"): record for key, _, record in (line.partition(b"\t") for line in data.splitlines())
    }


def with_retired(root: Path, new: bytes) -> bytes:
    """A new manifest, with the records that only the present one has."""
    present, kept = split((root / PATH).read_bytes()) if (root / PATH).is_file() else {}, split(new)
    return new + b"".join(b"%s\t%s\n" % (key.encode(), record) for key, record in present.items() if key not in kept)


def tool_record(root: Path, tool: Tool) -> Json:
    return tool._asdict() | {
        "source": _relative(root, tool.source),
        "digests": {_relative(root, path): value for path, value in tool.digests.items()},
        "meta": {key: value for key, value in tool.meta._asdict().items() if value != Meta._field_defaults[key]},
    }


def tool_from(root: Path, record: Json) -> Tool:
    meta: Json = {key: tuple(value) if isinstance(value, list) else value for key, value in record["meta"].items()}
    meta["env"] = tuple(Variable._make([*fields, tuple(choices)]) for *fields, choices in meta.get("env", ()))
    meta["examples"] = tuple(map(Example._make, meta.get("examples", ())))
    decoded: Json = {
        "source": Path(_absolute(root, record["source"])),
        "digests": {_absolute(root, path): value for path, value in record["digests"].items()},
        "meta": Meta(**meta),
    }
    return Tool(**record | decoded)


def agent_from(root: Path, record: Json, tool: Callable[[str], Tool]) -> Agent:
    decoded: Json = {
        "folder": Path(_absolute(root, record["folder"])),
        "variables": tuple(map(AgentVariable._make, record["variables"])),
        "starters": tuple(record["starters"]),
        "documents": tuple(record["documents"]),
        **{kind: tuple(tool(f"{record['name']}:{name}") for name in record[kind]) for kind in ("tools", "hidden")},
    }
    return Agent(**record | decoded)


def _relative(root: Path, path: Path | str) -> str:
    text = str(path)
    if root != STOCK and text.startswith(STOCK_SCRIPTS):
        return _IN_STOCK + text.removeprefix(f"{STOCK}/")
    return text.removeprefix(f"{root}/")


def _absolute(root: Path, text: str) -> str:
    if text.startswith(_IN_STOCK):
        return f"{STOCK}/{text.removeprefix(_IN_STOCK)}"
    return text if text.startswith("/") else f"{root}/{text}"
