import sys
from functools import cache
from pathlib import Path

import click

from toolcrib.chat.conversation import Conversation, Options, become
from toolcrib.chat.prompt import Prompt
from toolcrib.chat.tools import of_crib
from toolcrib.chat.transcript import Transcript
from toolcrib.cli.common import open_crib
from toolcrib.cli.turns import Given, chat_file, conversation_options, show
from toolcrib.spec import CribError
from toolcrib.system import files


@click.command()
@click.argument("words", metavar="PROMPT", nargs=-1)
@click.option(
    "--file",
    "-f",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=chat_file,
    help="Go on with this .chat file.",
)
@click.option("--no-tools", is_flag=True, help="Do not offer the crib's tools.")
@conversation_options
def ask(words: tuple[str, ...], file: Path | None, no_tools: bool, given: Given) -> None:
    """Ask a model, and print its answer as it comes.

    \b
    toolcrib ask "What time is it in Tokyo?"
    toolcrib ask --agent coder "Why does @app.py fail?"
    git diff | toolcrib ask "Write a commit message"

    The model is offered the agent's tools, or those that the prompt names, or else the crib's.
    Piped input is added to the prompt as plain text.
    """
    prompt, piped = " ".join(words), _piped()
    if not (prompt.strip() or piped.strip()):
        raise click.UsageError("give a PROMPT, or pipe one in")
    crib = open_crib()

    cribs_tools = cache(lambda: of_crib(crib, find=given.find))

    def with_crib_tools(next_step: Prompt) -> Prompt:
        return next_step._replace(tools=next_step.tools or cribs_tools())

    options = Options(given.model, prepare=None if given.agent or no_tools else with_crib_tools)
    chat = Conversation(crib, given.caller, Transcript(file), options)
    # The agent goes in the file, so that `toolcrib chat` can go on with it.
    systems = [become(crib.agent(given.agent).name), given.system] if given.agent else [given.system]
    show(chat.send(prompt, piped, system=systems, typed=True), given.as_events)


def _piped() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    data = sys.stdin.buffer.read(files.SIZE_LIMIT + 1)
    if len(data) > files.SIZE_LIMIT:
        raise CribError(f"the piped input is larger than the limit of {files.SIZE_LIMIT >> 20} MB")
    return files.decode(data, Path("stdin")).removesuffix("\n")
