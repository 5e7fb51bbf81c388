"""Which of a script's functions call which, and whether it starts any by itself."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from toolcrib.languages.bash.outline import Command, Outline

Edit = list[int | str]
"""The start and end of a stretch of the script, and what to run in its place."""

_NAME = re.compile(r"[\w:.-]+")
_COMPUTED = re.compile(r"[^/]*\$[^/]*")
_FIRST_ARGUMENT = re.compile(r'"?\$\{?[@*1]\b|"?\$\{?[@*]')
_RUN_TEXT = {"eval", "trap", "bash", "sh"}
_HOOKS = ("_argc_before", "_argc_after")
_ANY = "any helper"


class Calls:
    """Who may call whom. It errs towards yes, since a guard must not be missed."""

    def __init__(self, outline: Outline, entries: Collection[str]) -> None:
        """The entries are the functions that are tools. With none, the whole script is one tool."""
        names = {function.text for function in outline.functions}
        self._callers: dict[str, set[str]] = defaultdict(set)
        for name in names.difference(entries):
            self._callers[name].add(_ANY if entries and name not in _HOOKS else "")
        for command in outline.commands:
            for name in names.intersection(_mentions(command)):
                # Outside a function, an entry is named only to dispatch to it.
                if command.scope or name not in entries:
                    self._callers[name].add(command.scope)
            if _COMPUTED.fullmatch(command.name) and command.scope:
                self._callers[_ANY].add(command.scope)

    def reaching(self, scopes: Iterable[str]) -> set[str]:
        """These scopes, and all that lead to them. The empty one is the code that every call runs."""
        return _closure(scopes, self._callers)


def started(outline: Outline) -> set[str]:
    """The names of the commands that run when the script does, with `$1` for one that its arguments choose."""
    callees: dict[str, set[str]] = defaultdict(set)
    for command in outline.commands:
        callees[command.scope].update(_started_by(command))
    return _closure([""], callees)


def _started_by(command: Command) -> Iterable[str]:
    words = [word.text for word in command.words]
    if command.name in ("trap", "eval"):
        return _NAME.findall(words[1])[:1] if words[1:] else []
    return ["$1"] if _FIRST_ARGUMENT.match(command.name) else [word.strip("'\"") for word in words[:1] if word]


def _mentions(command: Command) -> list[str]:
    if command.name in _RUN_TEXT:
        return [name for word in command.words for name in _NAME.findall(word.text)]
    return [word.text.strip("'\"") for word in command.words]


def _closure(start: Iterable[str], edges: dict[str, set[str]]) -> set[str]:
    seen = set(start)
    waiting = list(seen)
    while waiting:
        new = edges.get(waiting.pop(), set()) - seen
        seen |= new
        waiting += new
    return seen
