"""Reading what the person types: several lines, history, and completion."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, ThreadedCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.filters import is_searching
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from toolcrib.chat import together, tools
from toolcrib.chat.repl import saved
from toolcrib.chat.repl.assistant import Assistant
from toolcrib.chat.repl.names import COMMANDS
from toolcrib.chat.templates.processors import PROCESSORS
from toolcrib.chat.templates.references import references
from toolcrib.crib.shelf import Shelf
from toolcrib.models.providers import PROVIDERS
from toolcrib.spec.text import visible

_REFERENCE = re.compile(r"(?<![^\s(])@@?(\{[^{}\n]*|[^\s{}@]*)$")
_MOST = 200


def reader(assistant: Assistant) -> Callable[[], str]:
    """Gives one message at each call, and raises EOFError at the end. From a pipe, each line is a message."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return _piped_line
    caller = assistant.chat.caller
    session = PromptSession[str](
        [("bold fg:ansicyan", "> ")],
        multiline=True,
        prompt_continuation="  ",
        key_bindings=_keys(),
        history=FileHistory(saved.shelf(caller.folder, caller.env) / "history"),
        completer=ThreadedCompleter(Names(assistant)),
        reserve_space_for_menu=6,
        enable_open_in_editor=True,
        enable_suspend=True,
        tempfile_suffix=".md",
    )
    return session.prompt


def _piped_line() -> str:
    if not (line := sys.stdin.buffer.readline()):
        raise EOFError
    return line.decode("utf-8-sig", errors="replace")


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter", filter=~is_searching)
    def send(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        chosen = buffer.complete_state and buffer.complete_state.current_completion
        if chosen and not buffer.text.startswith("/"):
            buffer.complete_state = None
        elif buffer.document.char_before_cursor == "\\":
            buffer.delete_before_cursor()
            buffer.insert_text("\n")
        else:
            buffer.validate_and_handle()

    @keys.add("escape", "enter")
    def break_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    return keys


class Names(Completer):
    """`/commands` and their arguments, and `@names`."""

    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        if reference := _REFERENCE.search(typed[-1000:]):
            start = reference[1]
            choices = self._after_at(start)
        elif typed.startswith("/") and "\n" not in typed:
            command, space, rest = typed.partition(" ")
            start = rest.rpartition(" ")[2] if space else command
            choices = self._arguments(command) if space else self._commands()
        else:
            return
        fitting = [name for name in choices if name.lstrip("{").startswith(start.lstrip("{")) and name.isprintable()]
        for name in fitting[:_MOST]:
            yield Completion(name, -len(start), display_meta=visible(choices[name][:200], keep=""))

    def _commands(self) -> dict[str, str]:
        skills = {
            f"/{name}": skill.description for name, skill in self._assistant.skills.found.items() if skill.for_user
        }
        return {f"/{name}": summary for name, (_, summary) in COMMANDS.items()} | skills

    def _arguments(self, command: str) -> dict[str, str]:
        words = {
            "/agent": [*(agent.name for agent in self._assistant.chat.crib.agents), "off"],
            "/trust": [*(tool.label for tool in self._assistant.latest.tools.values() if tool.meta.confirm), "off"],
            "/model": [f"{name}:" for name in PROVIDERS],
            "/memory": ["clear", "project", "user"],
        }
        return dict.fromkeys(words.get(command, ()), "")

    def _after_at(self, start: str) -> dict[str, str]:
        if "|" in start:
            before = start[: len(start) - len(start.rpartition("|")[2].lstrip())]
            return {before + name: "processor" for name in PROCESSORS}
        crib, caller = self._assistant.chat.crib, self._assistant.chat.caller
        stock = (path.stem for path in Shelf(crib.root).stock.values())
        names = {
            **dict.fromkeys(caller.variables, "variable"),
            **{f"agent:{agent.name}": "agent" for agent in crib.agents},
            **dict.fromkeys([*(tool.name for tool in crib.tools), *stock, *together.TOOLS, *tools.TUNE], "tool"),
        }
        found = dict.fromkeys(self._paths(start.lstrip("{")), "") | (names if start else {})
        return {_written(name, braced=start.startswith("{")): kind for name, kind in found.items()}

    def _paths(self, start: str) -> list[str]:
        folder, slash, name = start.rpartition("/")
        place = self._assistant.chat.caller.folder / os.path.expanduser(folder + slash)
        with suppress(OSError, ValueError), os.scandir(place) as entries:
            shown = (entry for entry in entries if entry.name.startswith(name) and (name or entry.name[0] != "."))
            return sorted(folder + slash + entry.name + "/" * entry.is_dir() for entry in shown)
        return []


def _written(name: str, *, braced: bool) -> str:
    """In braces, if a bare reference would end before the name does."""
    if not braced and any(found.name == name for found in references(f"@{name}")):
        return name
    return "{" + name.replace("|", "\\|").replace("}", "\\}") + "}" * (not name.endswith("/"))
