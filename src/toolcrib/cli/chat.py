import json
import sys
from pathlib import Path

import click

from toolcrib.chat.conversation import Conversation, Options
from toolcrib.chat.transcript import Transcript
from toolcrib.cli.common import given_crib, open_crib, say, terminal_caller
from toolcrib.cli.turns import conversation_options, show
from toolcrib.crib import Crib, locate, scaffold
from toolcrib.runtime.caller import Answer, Question
from toolcrib.spec import CribError, Json


@click.command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--continue", "-c", "resume", is_flag=True, help="With no file, go on with this folder's last chat.")
@click.option("--find", is_flag=True, help="With no file, offer a large crib through find_tools and call_tool.")
@conversation_options
def chat(
    file: Path | None,
    resume: bool,
    find: bool,
    agent: str,
    model: str,
    system: str,
    variables: Json,
    trust: tuple[str, ...],
    sandbox: bool,
    workspace: Path,
    as_events: bool,
) -> None:
    """Answer the end of a .chat file, and add the reply to it. With no file, talk in this terminal.

    With --json, which is for editors, a question is an event too, and its answer is a line on stdin: yes, no or always.
    """
    if resume or find if file else as_events:
        raise click.UsageError("--continue and --find go with no FILE, and --json with one")
    options = Options(model, agent)
    caller = terminal_caller("chat", workspace, trust=trust, sandbox=sandbox, variables=variables)
    if file is None:
        from toolcrib.chat.repl.main import start

        start(_any_crib(), caller, options, system=system, resume=resume, find=find)
        return
    if as_events:
        caller = caller._replace(ask=_ask_the_editor, stdio=None)
    conversation = Conversation(open_crib(), caller, Transcript(file.absolute()), options)
    show(conversation.send("", system=[system], typed=True), as_events)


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
