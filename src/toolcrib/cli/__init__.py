"""The `toolcrib` command. Each subcommand is a module, imported only when it is run."""

import importlib
import os
import sys

import click

from toolcrib import __version__
from toolcrib.cli.common import crib_option, say
from toolcrib.spec import CribError
from toolcrib.spec.problem import did_you_mean

COMMANDS = {
    "Make and inspect": {
        "init": "Make a folder a crib, and build it",
        "new": "Add a tool or an agent that works as written",
        "build": "Turn the scripts into functions.json and shims",
        "check": "Find what would fail at a call",
        "test": "Run each tool's examples",
        "list": "List the tools and agents",
        "show": "Show a tool or an agent as a model sees it",
        "clean": "Remove what builds wrote",
    },
    "Call": {
        "run": "Call a tool, or a function of an agent",
    },
    "Hand to a client": {
        "link": "Let a client use this crib",
        "unlink": "Undo link",
        "export": "Print the declarations in a provider's dialect",
        "mcp": "Serve the crib over MCP",
        "serve": "Open the workbench, and serve the crib to web pages",
    },
    "Agents and models": {
        "search": "Search an agent's documents",
        "ask": "Ask a model, which may use the tools",
        "chat": "Talk to a model, here or in a .chat file",
        "login": "Store a provider's key",
        "models": "List the providers' models",
        "config": "Show and change settings",
    },
    "Look after it": {
        "trust": "Let tools run, or reach paths, without asking",
        "logs": "List, follow, sum and replay calls",
        "host": "See or stop the warm host",
        "add": "Add tools and agents from a git repository",
        "skills": "List, install and share skills",
        "completion": "Print the script for a shell's completion",
    },
}
"""Each command's module is `toolcrib.cli.NAME`, and defines a click command of that name (`list_` for `list`)."""

_SUMMARIES = {name: summary for group in COMMANDS.values() for name, summary in group.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _SUMMARIES:
            return None
        module = importlib.import_module(f"{__name__}.{cmd_name}")
        command: click.Command = getattr(module, cmd_name, None) or getattr(module, f"{cmd_name}_")
        for leaf in command.commands.values() if isinstance(command, click.Group) else [command]:
            if not any("-C" in parameter.opts for parameter in leaf.params):
                crib_option(leaf)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        # Click would look for a near name only among the commands that are loaded.
        if args[0] not in _SUMMARIES and not ctx.resilient_parsing:
            ctx.fail(f"No such command {args[0]!r}. {did_you_mean(args[0], _SUMMARIES)}".rstrip())
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(10), summary) for name, summary in commands.items()])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@crib_option
@click.version_option(__version__, message="toolcrib %(version)s")
def toolcrib() -> None:
    """Write a script, and every LLM client can call it."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if stream:
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        os.getcwd()
    except FileNotFoundError:
        sys.exit("The current folder no longer exists: change to another.")
    try:
        sys.exit(toolcrib.main(prog_name="toolcrib", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        sys.exit(130)
    except CribError as error:
        say(str(error))
    except OSError as error:
        say(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    sys.exit(1)
