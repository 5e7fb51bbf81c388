"""What `ask` and `chat` share: their options, and showing a turn as it happens."""

import atexit
import gc
import json
import signal
import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

import click

from toolcrib.chat.events import Called, Event, Returned, as_json
from toolcrib.cli.common import call_options, say, terminal_caller, variables_option
from toolcrib.models import Delta, Reply
from toolcrib.models.client import Cancelled
from toolcrib.runtime.caller import Caller
from toolcrib.spec import Json
from toolcrib.spec.text import visible

_WIDTH = 200


class Given(NamedTuple):
    """What the options of both commands come to."""

    caller: Caller
    agent: str
    model: str
    system: str
    find: bool
    as_events: bool


def conversation_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives them to the command as `given`."""

    @click.option("--agent", "-a", default="", metavar="NAME", help="Use this agent's instructions and tools.")
    @click.option("--model", "-m", default="", metavar="PROVIDER:NAME", help="In place of the default.")
    @click.option("--system", "-s", default="", metavar="TEXT", help="Instructions, as a template.")
    @variables_option
    @call_options
    @click.option("--find", is_flag=True, help="Offer the crib's tools through find_tools and call_tool.")
    @click.option("--json", "as_events", is_flag=True, help="Print each event as a line of JSON.")
    @wraps(command)
    def gathered(workspace: Path, trust: Sequence[str], sandbox: bool, variables: Json, **others: Any) -> None:
        # With no host, an SDK is loaded here. It makes a great many objects, which are not worth searching for garbage.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        caller = terminal_caller(command.__name__, workspace, trust=trust, sandbox=sandbox, variables=variables)
        given = Given(caller, *(others.pop(name) for name in Given._fields[1:]))
        command(**others, given=given)

    return gathered


def chat_file(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    """Replies are added to it, so no other kind of file will do."""
    if path and path.suffix != ".chat":
        raise click.BadParameter(f"it must end in .chat. To show a model this file, write @{path} in a message.")
    return path and path.absolute()


def show(events: Generator[Event, None, None], as_events: bool) -> None:
    """The model's text goes to stdout, and a line for each call to stderr."""
    is_terminal, ends_line = sys.stdout.isatty(), True
    for number in (signal.SIGTERM, signal.SIGHUP):  # An editor that stops us must not leave a tool running.
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        with closing(events):
            for event in events:
                if as_events:
                    print(json.dumps(as_json(event)), flush=True)
                elif isinstance(event, Delta) and event.text:
                    print(visible(event.text) if is_terminal else event.text, end="", flush=True)
                    ends_line = event.text.endswith("\n")
                elif isinstance(event, Reply) and not ends_line:
                    print(flush=True)
                    ends_line = True
                elif isinstance(event, Called):
                    say(_one_line(f"> {event.call.name} {event.call.arguments}"))
                elif isinstance(event, Returned) and not event.result.ok:
                    say(f"  {event.result.outcome}: {json.loads(event.result.text)['error'][:1000]}")
    except Cancelled:
        raise click.Abort from None
    finally:
        if not ends_line:
            print(flush=True)


def _one_line(text: str) -> str:
    return " ".join(text[:_WIDTH].split()) + "…" * (len(text) > _WIDTH)
