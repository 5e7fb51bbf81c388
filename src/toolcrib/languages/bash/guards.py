"""The questions that a script would put by itself, which the call path puts instead.

llm-functions' guards, and prompts behind `[ -t 1 ]`, take the lack of a terminal for a yes.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise

from toolcrib.languages.bash.calls import callers, closure
from toolcrib.languages.bash.job import Edit
from toolcrib.languages.bash.outline import Command, Outline
from toolcrib.spec import Meta

_GUARD = re.compile(r"\bguard_(operation|path)\.sh\b")
_GUARD_FILE = re.compile(r"""(?:^|[/="'])guard_(?:operation|path)\.sh["'}]*+$""")
_VARIABLE = re.compile(r"\$\{?(\w+)")
_PARAMETER = re.compile(r'"?\$\{?(argc_\w+)\}?"?')
_ASSIGNED = re.compile(r"(\w+)\+?=")
_MOST_PATHS = 50
"""Each path is traced through the whole script. Past this many, a guard asks about the call instead."""
_TESTS = ("[", "[[", "test")
_TAKE_A_SCRIPT = (*_TESTS, "bash", "sh", "source", ".", "command", "env")

# What code can need. A path to judge is needed under the name of its variable.
_CONFIRM, _TERMINAL_TEST, _PROMPT = "confirm", "terminal test", "prompt"

Needs = dict[str, set[str]]
"""Each need, and the scopes that lead to it. The empty scope is the code that every call runs."""


def find_needs(code: Outline, entries: Collection[str]) -> Needs:
    words = (word.text for command in code.commands for word in (*command.assignments, *command.words))
    if not any(word == "-t" or "guard_" in word for word in words):
        return {}
    assigned: set[str] = set()
    aliases: dict[str, str] = {}
    for command in code.commands:
        for word in (*command.assignments, *command.words):
            if name := _ASSIGNED.match(word.text):
                assigned.add(name[1])
                if guard := _GUARD.search(word.text):
                    aliases[name[1]] = guard[1]
    needs: Needs = defaultdict(set)
    for command in code.commands:
        for need in _needs(command, aliases):
            # A variable that the script changes no longer holds the path that would be judged.
            unknown = need in assigned or (need.startswith("argc_") and need not in needs and len(needs) > _MOST_PATHS)
            needs[_CONFIRM if unknown else need].add(command.scope)
    edges = callers(code, entries)
    return {need: closure(scopes, edges) for need, scopes in needs.items()}


def guarded(meta: Meta, needs: Needs, function: str, keys: Mapping[str, str]) -> Meta:
    """Add what a function's guards ask. `keys` gives the parameter that each of its variables holds."""
    mine = [need for need, scopes in needs.items() if function in scopes or "" in scopes]
    paths = dict.fromkeys([*meta.paths, *(keys[need] for need in mine if need in keys)])
    asks = any(need not in keys and need not in (_TERMINAL_TEST, _PROMPT) for need in mine)
    prompts = _TERMINAL_TEST in mine and _PROMPT in mine and not meta.terminal
    return meta._replace(confirm=meta.confirm or asks or prompts, paths=tuple(paths))


def silenced(commands: list[Command]) -> Iterator[Edit]:
    """Edits that make each guard do nothing, whether or not the crib has its file."""
    for command in commands:
        for word in (*command.assignments, *command.words):
            if "guard_" not in word.text or not _GUARD_FILE.search(word.text):
                continue
            if name := _ASSIGNED.match(word.text):
                yield word.start + name.end(), word.end, '"$_toolcrib_approved"'
            elif word in command.words[:1]:
                yield word.start, word.end, ":"
            elif command.name in _TAKE_A_SCRIPT:
                yield word.start, word.end, '"$_toolcrib_approved"'


def _needs(command: Command, aliases: Mapping[str, str]) -> Iterator[str]:
    words = [word.text for word in (*command.assignments, *command.words)]
    for word, following in pairwise([*words, ""]):
        if command.name in _TESTS:
            if word == "-t" and following.strip("'\"") == "1":
                yield _TERMINAL_TEST
        elif guard := word[6:] if word == command.name in ("guard_operation", "guard_path") else _guard(word, aliases):
            path = _PARAMETER.fullmatch(following)
            yield path[1] if path and guard == "path" else _CONFIRM
    if _prompts(command):
        yield _PROMPT


def _guard(word: str, aliases: Mapping[str, str]) -> str | None:
    if "guard_" in word and (guard := _GUARD.search(word)):
        return None if _ASSIGNED.match(word) else guard[1]
    return next((aliases[name] for name in _VARIABLE.findall(word) if name in aliases), None) if aliases else None


def _prompts(command: Command) -> bool:
    if command.name != "read":
        return command.name == "select" or [word.text for word in command.words[:2]] == ["gum", "confirm"]
    options = "".join(word.text for word in command.words if word.text.startswith("-"))
    if "p" in options or any("/dev/tty" in source for source in command.inputs):
        return True
    # What is left reads data: from a file, a pipe, or in a loop.
    return not (command.inputs or "u" in options or command.after in ("while", "|"))
