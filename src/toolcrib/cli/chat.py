import json
import sys
from pathlib import Path

import click

from toolcrib.chat.conversation import Conversation, Options
from toolcrib.chat.transcript import Transcript
from toolcrib.cli.common import given_crib, open_crib, say
from toolcrib.cli.turns import Given, chat_file, conversation_options, show
from toolcrib.crib import Crib, locate, scaffold
from toolcrib.runtime.caller import Answer, Question
from toolcrib.spec import CribError


@click.command()
@click.argument(
    "file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path), callback=chat_file
)
@click.option("--continue", "-c", "resume", is_flag=True, help="With no file, go on with this folder's last chat.")
@conversation_options
def chat(file: Path | None, resume: bool, given: Given) -> None:
    """Talk to an assistant in this terminal. With a .chat FILE, answer its end instead, and add the reply to it.

    With --json, which is for editors, a question is an event too, and its answer is a line on stdin: yes, no or always.
    """
    if resume or given.find if file else given.as_events:
        raise click.UsageError("--continue and --find go with no FILE, and --json with one")
    options, caller = Options(given.model, given.agent), given.caller
    if file is None:
        from toolcrib.chat.repl.main import start

        start(_any_crib, caller, options, system=given.system, resume=resume, find=given.find)
        return
    if given.as_events:
        caller = caller._replace(ask=_ask_the_editor, stdio=None)
    conversation = Conversation(open_crib(), caller, Transcript(file), options)
    show(conversation.send("", system=[given.system], typed=True), given.as_events)


def _any_crib() -> Crib:
    """The assistant works in any folder: a crib that may not be run here gives way to the user's own."""
    found = locate.locate(given_crib())
    try:
        return open_crib()
    except CribError as error:
        if not found.stumbled_on:
            raise
        say(f"The tools of this folder's crib are left out. {error}")
    scaffold.init(locate.default_root())
    return locate.open_crib(locate.default_root())


def _ask_the_editor(question: Question) -> Answer:
    print(json.dumps({"event": "question", "text": str(question), "always": question.offers_always}), flush=True)
    answer = sys.stdin.readline().strip()
    return "yes" if answer == "yes" else "always" if answer == "always" else "no"
