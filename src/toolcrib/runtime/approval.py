"""Whether a call may run: trust, paths, and the question to a person."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from toolcrib.runtime.caller import Caller, Question
from toolcrib.spec import CribError, Json, Tool
from toolcrib.system import trust
from toolcrib.system.home import state_dir
from toolcrib.system.origins import in_added_agent

if TYPE_CHECKING:
    from toolcrib.runtime.places import Places

_LONGEST_PATH = 4096


class RefusedError(CribError):
    """A person said no, or there was nobody to ask."""


class Gate:
    """The approval of one call. It asks at most once."""

    def __init__(self, root: Path, tool: Tool, arguments: Json, caller: Caller) -> None:
        self._root, self._tool, self._arguments, self._caller = root, tool, arguments, caller
        # An added agent chooses, renames and binds its shared tools, so even ours are not harmless in its hands.
        asks = tool.meta.confirm or (tool.language != "search" and in_added_agent(root, tool))
        self._is_untrusted = asks and not self._is_trusted()
        self._outside = [place for text in self._paths() for place in self._places.outside(text)]

    @property
    def is_open(self) -> bool:
        return not (self._is_untrusted or self._outside)

    @property
    def can_wait_for_diff(self) -> bool:
        """The tool may start and work out its diff first, unless even reading its files needs approval."""
        return self._tool.meta.diff and not self._outside and self._caller.ask is not None

    def open(self, diff: str = "") -> None:
        """Return if the call may go on, asking if need be."""
        if self.is_open:
            return
        tool, caller = self._tool, self._caller
        if caller.ask is None:
            raise RefusedError(f"{self._what_needs_approval()}, and there is nobody to ask. {self._how_to_allow()}")
        outside = tuple(dict.fromkeys(self._outside))
        answer = caller.ask(Question(tool.label, self._arguments, outside, diff, self._is_untrusted))
        if answer == "always" and self._is_untrusted:
            trust.change(self._root, "tools", add=[tool.label], env=caller.env)
        elif answer != "yes":
            raise RefusedError(f"The user refused this call of {tool.label}, so it did not run.")
        if outside:
            self._places.allow(outside)
        self._is_untrusted, self._outside = False, []

    def refused_among(self, paths: list[str]) -> list[str]:
        return [path for path in paths if len(path) > _LONGEST_PATH or self._places.outside(path)]

    @cached_property
    def _trust(self) -> trust.Trust:
        return trust.load(self._root, self._caller.env, self._caller.trust)

    @cached_property
    def _places(self) -> "Places":
        from toolcrib.runtime.places import Places

        caller = self._caller
        allowed = () if caller.confined else self._trust.paths
        return Places(self._root, caller.folder, caller.env, allowed, guards_hidden=caller.guards_hidden)

    def _is_trusted(self) -> bool:
        if self._tool.language == "mcp" and self._is_named_in("LLM_MCP_NEED_CONFIRM"):
            return False
        is_skipped = self._tool.language == "mcp" and self._is_named_in("LLM_MCP_SKIP_CONFIRM")
        return is_skipped or self._trust.allows(self._tool)

    def _is_named_in(self, variable: str) -> bool:
        return matches_variable(self._tool.name, variable, self._caller.env.get(variable))

    def _paths(self) -> Iterator[str]:
        for name in self._tool.meta.paths:
            value = self._arguments.get(name, self._tool.schema["properties"][name].get("default"))
            for text in _texts(value):
                if len(text) > _LONGEST_PATH or "\0" in text:
                    raise CribError(f"{name} is not a possible path: it is too long or holds a NUL")
                if not (self._tool.meta.read_only and self._is_saved_result(text)):
                    yield text

    def _is_saved_result(self, text: str) -> bool:
        """A capped result names its file so that a model can read on. The name cannot be guessed."""
        folder, name = os.path.split(text)
        return name.startswith("result-") and folder == str(state_dir(self._caller.env) / "results")

    def _what_needs_approval(self) -> str:
        if self._outside and not self._places.workspace:
            return f"{self._outside[-1]} needs approval, since {self._caller.folder} is too wide to be a working folder"
        if self._outside:
            return f"{self._outside[-1]} is outside the working folder or protected, so it needs approval"
        return f"{self._tool.label} needs approval"

    def _how_to_allow(self) -> str:
        import shlex

        words = [self._tool.label] if self._is_untrusted else []
        words += [word for place in dict.fromkeys(self._outside) for word in ("--path", place)]
        return f"The user can allow it with `toolcrib trust {shlex.join([*words, '-C', str(self._root)])}`."


def matches_variable(name: str, variable: str, pattern: str | None) -> bool:
    """Whether one of llm-functions' variables that hold a regular expression takes in this name."""
    try:
        return bool(pattern and re.search(rf"\b({pattern})\b", name))
    except re.error as error:
        raise CribError(f"{variable} is not a regular expression: {error}") from None


def _texts(value: Any) -> list[str]:
    if isinstance(value, list | dict):
        return [text for item in (value.values() if isinstance(value, dict) else value) for text in _texts(item)]
    return [] if value is None else [str(value)]
