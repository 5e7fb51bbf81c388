"""The questions that a script would put by itself, which the call path puts instead.

llm-functions' guards, and prompts behind `[ -t 1 ]`, take the lack of a terminal for a yes.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from toolcrib.languages.bash.calls import Calls, Edit
from toolcrib.languages.bash.outline import Command, Word
from toolcrib.spec import Meta

_GUARD = re.compile(r"\bguard_(?:operation|path)\.sh\b")
_WHOLE = re.compile(r"""(?:^["']?|/["']?)guard_(operation|path)\.sh["']?$""")
_VARIABLE = re.compile(r'"?\$\{?(\w+)\}?"?')
_ASSIGNED = re.compile(r"(\w+)\+?=")
_PROMPTERS = {"select", "gum", "whiptail", "dialog"}

# What a scope can need, beside the variable of a path to judge.
_CONFIRM, _TERMINAL_TEST, _PROMPT = "confirm", "terminal test", "prompt"


class Guards:
    def __init__(self, commands: list[Command], calls: Calls) -> None:
        self.edits: list[Edit] = []
        """What turns each guard into a command that does nothing."""
        self._assigned: set[str] = set()
        self._aliases: dict[str, str] = {}
        for command in commands:
            for word in (*command.assignments, *command.words):
                self._replace(word, command)
        scopes = defaultdict(set)
        for command in commands:
            for need in self._needs(command):
                scopes[need].add(command.scope)
        self._reaching = {need: calls.reaching(found) for need, found in scopes.items()}

    def add_to(self, meta: Meta, function: str, keys: Mapping[str, str]) -> Meta:
        """Add what a function's guards ask. `keys` gives the parameter that each variable holds."""
        needs = [need for need, reaching in self._reaching.items() if function in reaching or "" in reaching]
        paths = [keys[need] for need in needs if need in keys]
        unknown = any(need not in (*keys, _TERMINAL_TEST, _PROMPT) for need in needs)
        prompts = _TERMINAL_TEST in needs and _PROMPT in needs and not meta.terminal
        return meta._replace(
            confirm=meta.confirm or unknown or prompts, paths=tuple(dict.fromkeys([*meta.paths, *paths]))
        )

    def _replace(self, word: Word, command: Command) -> None:
        assigned = _ASSIGNED.match(word.text)
        if assigned:
            self._assigned.add(assigned[1])
        if "guard_" in word.text and (guard := _WHOLE.search(word.text)):
            if assigned:
                self._aliases[assigned[1]] = guard[1]
            stand_in = ":" if word in command.words[:1] else '"$_toolcrib_approved"'
            self.edits.append([word.start + (assigned.end() if assigned else 0), word.end, stand_in])

    def _needs(self, command: Command) -> Iterator[str]:
        words = [word.text for word in command.words]
        for word, following in zip(words, [*words[1:], ""], strict=False):
            if word == "-t" and words[0] in ("[", "[[", "test") and following.strip("'\"") in ("0", "1", "2"):
                yield _TERMINAL_TEST
            guard = self._guard(word)
            if guard == "path" and (path := _VARIABLE.fullmatch(following)) and path[1] not in self._assigned:
                yield path[1]
            elif guard:
                yield _CONFIRM
        if _prompts(command):
            yield _PROMPT

    def _guard(self, word: str) -> str | None:
        """Which guard a word stands for. One that is only mentioned, perhaps for `eval`, counts as the stricter."""
        if self._aliases and (variable := _VARIABLE.fullmatch(word)):
            return self._aliases.get(variable[1])
        if "guard_" not in word:
            return None
        if whole := _WHOLE.search(word):
            return None if _ASSIGNED.match(word) else whole[1]
        return "operation" if _GUARD.search(word) else None


def _prompts(command: Command) -> bool:
    if command.name != "read":
        return command.name in _PROMPTERS
    options = "".join(word.text for word in command.words if word.text.startswith("-"))
    if "p" in options or any("/dev/tty" in source for source in command.inputs):
        return True
    return not (command.inputs or command.assignments or "u" in options or command.after in ("while", "|"))
