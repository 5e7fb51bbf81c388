"""Which of a script's functions call which, and whether the script starts any by itself."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from toolcrib.languages.bash.outline import Command, Outline

_NAME = re.compile(r"[\w:.-]+")
_ARGUMENT = re.compile(r"\$\{?(?:[@*]|1(?!\d))")
_RUN_TEXT = {"eval", "trap"}
_HOOKS = ("_argc_before", "_argc_after")
_ANY = "any helper"


def callers(code: Outline, entries: Collection[str]) -> dict[str, set[str]]:
    """The scopes that may call each function. It errs towards yes, since a guard must not be missed.

    The entries are the functions that are tools. With none, the whole script is one tool.
    """
    names = {function.text for function in code.functions}
    found: dict[str, set[str]] = defaultdict(set)
    for name in names.difference(entries):
        found[name].add(_ANY if entries and name not in _HOOKS else "")
    for command in code.commands:
        for name in names.intersection([*_texts(command), *(word.text.strip("'\"") for word in command.words)]):
            # Outside a function, an entry is named in order to dispatch to it.
            if command.scope or name not in entries:
                found[name].add(command.scope)
        if command.scope and _is_computed(command):
            found[_ANY].add(command.scope)
    return found


def started(code: Outline) -> set[str]:
    """The names of the commands that running the script leads to."""
    wrappers = {command.scope for command in code.commands if _ARGUMENT.match(command.name.lstrip('"'))}
    callees: dict[str, set[str]] = defaultdict(set)
    for command in code.commands:
        words = command.words if command.name in wrappers else command.words[:1]
        callees[command.scope].update(_texts(command)[:1], (word.text.strip("'\"") for word in words))
    return closure([""], callees)


def dispatched(code: Outline) -> set[str]:
    """The functions of an agent's script that it starts by itself, when its first argument names them."""
    forwards: dict[str, set[str]] = defaultdict(set)
    chosen = {"@", "*", "1"}
    for command in code.commands:
        if any(_ARGUMENT.search(word.text) for word in (*command.assignments, *command.words)):
            forwards[command.scope].add(command.name)
    if not forwards[""]:
        return set()
    dispatchers = closure([""], forwards)
    for command in code.commands:
        if command.scope in dispatchers:
            given = [word.text for word in (*command.assignments, *command.words) if _ARGUMENT.search(word.text)]
            chosen.update(text.partition("=")[0] for text in given)
            if _is_computed(command) and chosen.intersection(re.findall(r"\$\{?(\w+|[@*])", command.name)):
                return {function.text for function in code.functions}
    chooses = any(forwards[scope] & {"case", "[", "[[", "test"} for scope in dispatchers)
    return started(code) if chooses else set()


def closure(start: Iterable[str], edges: Mapping[str, set[str]]) -> set[str]:
    seen = set(start)
    waiting = list(seen)
    while waiting:
        new = edges.get(waiting.pop(), set()) - seen
        seen |= new
        waiting += new
    return seen


def _is_computed(command: Command) -> bool:
    return "$" in command.name and "/" not in command.name


def _texts(command: Command) -> list[str]:
    """The names in what a command is given to run as text: by `eval`, `trap` or `bash -c`."""
    words = [word.text for word in command.words]
    start = 1 if command.name in _RUN_TEXT else words.index("-c") + 1 if {"bash", "-c"} <= set(words) else len(words)
    return _NAME.findall(" ".join(words[start:]))
