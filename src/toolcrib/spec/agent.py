"""An agent: instructions, tools and documents."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from toolcrib.spec.tool import Tool


class AgentVariable(NamedTuple):
    name: str
    description: str = ""
    default: str | None = None


class Agent(NamedTuple):
    name: str
    """Its folder's name, by which it is listed and called."""
    folder: Path
    title: str
    description: str = ""
    version: str = ""
    instructions: str = ""
    dynamic_instructions: bool = False
    variables: tuple[AgentVariable, ...] = ()
    starters: tuple[str, ...] = ()
    documents: tuple[str, ...] = ()
    tools: tuple[Tool, ...] = ()
    """What a model is offered: its own functions, then its shared tools."""
    hidden: tuple[Tool, ...] = ()
    """What only a client calls: `_instructions`, if it has that function."""


def variable_environment(values: Mapping[str, str]) -> dict[str, str]:
    """An agent's variables under the names that its functions read."""
    return {f"LLM_AGENT_VAR_{name.upper().replace('-', '_')}": value for name, value in values.items()}
