"""A toolbox for the `llm` command: `llm -T Crib "What time is it?"`. Every `llm` command imports this module."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from types import MethodType
from typing import Any

import click
import llm

import toolcrib

_LONGEST_NAME = 64


class Crib(llm.Toolbox):  # type: ignore[no-untyped-call]
    """The tools of a toolcrib crib, or of one of its agents. Those that need approval ask at the terminal."""

    def __init__(
        self,
        path: str | None = None,
        agent: str = "",
        only: str | Sequence[str] = "*",
        trust: str | Sequence[str] = (),
        variables: Mapping[str, str] = {},
        find: bool = False,
        sandbox: bool = False,
    ) -> None:
        from toolcrib.runtime.terminal import asker

        try:
            crib = toolcrib.open(path, agent=agent, variables=variables, trust=trust, ask=asker(), sandbox=sandbox)
            crib = crib.only(*([only] if isinstance(only, str) else only))
        except toolcrib.CribError as error:
            raise click.ClickException(str(error)) from None
        self._crib = crib.finder() if find else crib

    def tools(self) -> Iterator[llm.Tool]:
        # `llm -c` finds the toolbox again by the start of a tool's name, and by the object that its method is bound to.
        for declared in self._crib.declarations("anthropic"):
            name = _fitted(f"Crib_{declared['name']}")
            method = MethodType(partial(_call, declared["name"]), self)
            yield llm.Tool(name, declared["description"], declared["input_schema"], method, "toolcrib")


def _fitted(name: str) -> str:
    """Cut with no digest, two long names could become one, and a call would run the wrong tool."""
    from toolcrib.system.files import digest

    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 9]}_{digest(name.encode())[:8]}"


def _call(name: str, toolbox: Crib, /, **arguments: Any) -> llm.ToolOutput:
    result = toolbox._crib.call(name, arguments, for_model=True)
    images = [llm.Attachment(kind, content=data) for kind, data in result.attachments if kind.startswith("image/")]
    return llm.ToolOutput(result.text, images)


@llm.hookimpl
def register_tools(register: Callable[[type[llm.Toolbox]], None]) -> None:
    register(Crib)
