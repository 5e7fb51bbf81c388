import sys
from pathlib import Path

import click

from toolcrib.chat.conversation import Conversation, Options, become
from toolcrib.chat.prompt import Prompt
from toolcrib.chat.tools import of_crib
from toolcrib.chat.transcript import Transcript
from toolcrib.cli.common import open_crib, terminal_caller
from toolcrib.cli.turns import conversation_options, show
from toolcrib.spec import CribError, Json
from toolcrib.system import files


@click.command()
@click.argument("words", metavar="PROMPT", nargs=-1)
@click.option("--file", "-f", type=click.Path(dir_okay=False, path_type=Path), help="Go on with this .chat file.")
@click.option("--no-tools", is_flag=True, help="Do not offer the crib's tools.")
@conversation_options
def ask(
    words: tuple[str, ...],
    file: Path | None,
    no_tools: bool,
    agent: str,
    model: str,
    system: str,
    variables: Json,
    trust: tuple[str, ...],
    sandbox: bool,
    workspace: Path,
    as_events: bool,
) -> None:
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
    if file and file.suffix != ".chat":
        raise click.UsageError(f"--file names the .chat file to save in. To send a file, write @{file} in the prompt.")
    crib = open_crib()

    def with_crib_tools(next_step: Prompt) -> Prompt:
        return next_step if next_step.tools else next_step._replace(tools={tool.name: tool for tool in of_crib(crib)})

    caller = terminal_caller("ask", workspace, trust=trust, sandbox=sandbox, variables=variables)
    options = Options(model, prepare=None if agent or no_tools else with_crib_tools)
    chat = Conversation(crib, caller, Transcript(file and file.absolute()), options)
    # The agent goes in the file, so that `toolcrib chat` can go on with it.
    systems = [become(crib.agent(agent).name), system] if agent else [system]
    show(chat.send(prompt, piped, system=systems, typed=True), as_events)


def _piped() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    data = sys.stdin.buffer.read(files.SIZE_LIMIT + 1)
    if len(data) > files.SIZE_LIMIT:
        raise CribError(f"the piped input is larger than the limit of {files.SIZE_LIMIT >> 20} MB")
    return files.decode(data, Path("stdin")).removesuffix("\n")
