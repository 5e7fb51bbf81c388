"""Read a line, act on it, and go round again. No failure of one line ends the program."""

import re
import sys
import threading
from collections.abc import Callable

from toolcrib import __version__
from toolcrib.chat import compaction
from toolcrib.chat.conversation import Options
from toolcrib.chat.repl import commands, keyboard, saved
from toolcrib.chat.repl.assistant import Assistant, as_typed
from toolcrib.chat.repl.names import COMMANDS
from toolcrib.chat.repl.screen import Screen
from toolcrib.crib import Crib
from toolcrib.models.client import Cancelled
from toolcrib.runtime.caller import Caller
from toolcrib.runtime.spares import Spares
from toolcrib.spec import CribError, Problem
from toolcrib.spec.problem import did_you_mean

_COMMAND = re.compile(r"/([\w:-]*)(?:\s+(.*))?", re.DOTALL)
"""A path such as /etc/hosts is no command."""
_RECALLED = 2000


def start(
    open_crib: Callable[[], Crib], caller: Caller, options: Options, *, system: str, resume: bool, find: bool
) -> None:
    screen, crib = Screen(), open_crib()
    if last := saved.last(caller.folder, caller.env) if resume else None:
        chosen = last.choices()
        agent = options.agent or (name if crib.has_agent(name := chosen.get("agent", "")) else "")
        options = options._replace(model=options.model or chosen.get("model", ""), agent=agent)
        variables = {**chosen.get("variables", {}), **caller.variables}
        caller = caller._replace(sandbox=caller.sandbox or chosen.get("sandbox", False), variables=variables)
        find = find or chosen.get("find", False)
    with Spares() as spares:
        caller = caller._replace(ask=caller.ask and screen.ask, live=screen.tool_printed, spares=spares)
        kept = last or saved.new(caller.folder, caller.env)
        assistant = Assistant(crib, caller, options, kept, system=system, find=find)
        _greet(assistant, screen)
        if resume:
            _recall(assistant, screen)
        read = keyboard.reader(assistant)
        if sys.stdin.isatty():
            threading.Thread(target=assistant.warm_up, daemon=True).start()
        while True:
            try:
                screen.say("")
                if line := read().strip():
                    _attempt(line, assistant, screen, open_crib)
            except KeyboardInterrupt:
                screen.say("Ctrl-D or /exit leaves.", "dim")
            except EOFError:
                break
    if assistant.chat.transcript.entries:
        screen.say("`toolcrib chat --continue` goes on from here.", "dim")


def _greet(assistant: Assistant, screen: Screen) -> None:
    problems, chat = assistant.look_around(ask_git=False), assistant.chat
    facts = [
        assistant.model,
        f"agent {chat.options.agent}" * bool(chat.options.agent),
        f"{len(assistant.latest.tools)} tools",
        "sandbox" * chat.caller.sandbox,
        *dict.fromkeys(path.name for path in assistant.workspace.instructions().paths),
    ]
    screen.say(f"toolcrib {__version__} in {chat.caller.folder}", "bold")
    screen.say(" · ".join(filter(None, [*facts, "/help"])), "dim")
    screen.complain(*problems)


def _recall(assistant: Assistant, screen: Screen) -> None:
    """The last exchange, to show where things stood."""
    if not (every := assistant.chat.transcript.entries):
        screen.say("There is nothing to continue in this folder, so this is a new conversation.", "dim")
        return
    screen.say("Continuing the last conversation.", "dim")
    said = (entry for entry in every if entry.role not in ("system", "comment"))
    entries = [entry for entry in said if not (compaction.is_summary(entry) or entry.text.startswith(commands.UNDONE))]
    if asked := [entry.text for entry in entries if entry.role == "user"]:
        screen.say(f"\n> {as_typed(asked[-1])[:300]}", "dim")
    if entries and entries[-1].role == "assistant":
        screen.say("")
        screen.prose(entries[-1].text[:_RECALLED] + "…" * (len(entries[-1].text) > _RECALLED))
    elif entries:
        screen.say("That turn was cut short. Nothing of it runs again unless you ask.", "dim")


def _attempt(line: str, assistant: Assistant, screen: Screen, open_crib: Callable[[], Crib]) -> None:
    try:
        if assistant.chat.crib.latest() is not assistant.chat.crib:  # Opening it checks who made the new build.
            assistant.use(open_crib())
        _act(line, assistant, screen)
    except (KeyboardInterrupt, Cancelled):
        screen.say("Stopped.", "yellow")
    except CribError as error:
        screen.complain(*error.problems)
    except OSError as error:
        screen.complain(Problem(f"{error.filename}: {error.strerror}" if error.filename else str(error)))


def _act(line: str, assistant: Assistant, screen: Screen) -> None:
    if not (command := _COMMAND.fullmatch(line)):
        screen.follow(assistant.turn(line), assistant)
        return
    name, rest = command[1] or "help", command[2] or ""
    if name in COMMANDS:
        if rest and not COMMANDS[name][0]:
            raise CribError(f"/{name} takes no arguments")
        (getattr(commands, f"{name}_", None) or getattr(commands, name))(assistant, screen, rest)
        if assistant.saved.file.exists():
            assistant.keep_choices()
        return
    assistant.skills.refresh()
    if name not in assistant.skills.found:
        near = did_you_mean(f"/{name}", (f"/{known}" for known in (*COMMANDS, *assistant.skills.found)))
        raise CribError(Problem(f"there is no command or skill /{name}", fix=near or "/help lists the commands."))
    screen.follow(assistant.turn("", assistant.skills.invoke(name, rest)), assistant)
