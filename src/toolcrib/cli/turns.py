"""What `ask` and `chat` share: their options, and showing a turn as it happens."""

import json
import signal
import sys
from collections.abc import Generator
from contextlib import closing

import click

from toolcrib.chat.events import Called, Event, Returned, as_json
from toolcrib.cli.common import Command, call_options, say, variables_option
from toolcrib.models import Delta, Reply
from toolcrib.models.client import Cancelled
from toolcrib.spec.text import visible

_WIDTH = 200


def conversation_options(command: Command) -> Command:
    click.option("--json", "as_events", is_flag=True, help="Print each event as a line of JSON.")(command)
    call_options(command)
    variables_option(command)
    click.option("--system", "-s", default="", metavar="TEXT", help="Instructions, as a template.")(command)
    click.option("--model", "-m", default="", metavar="PROVIDER:NAME", help="In place of the default.")(command)
    click.option("--agent", "-a", default="", metavar="NAME", help="Use this agent's instructions and tools.")(command)
    return command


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
