import os

import click

from toolcrib.cli.common import open_crib, print_json, say
from toolcrib.spec.dialects import DIALECTS, MOST_TOOLS, declare, matching


@click.command(epilog=f"DIALECT is one of: {', '.join(DIALECTS)}.")
@click.argument("dialect", metavar="DIALECT", type=click.Choice(list(DIALECTS)))
@click.argument("patterns", metavar="[PATTERN]...", nargs=-1)
@click.option("--agent", metavar="NAME", help="That agent's functions, in place of the crib's tools.")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def export(dialect: str, patterns: tuple[str, ...], agent: str | None) -> None:
    """Print the tools' declarations as a JSON list: all of them, or those whose names match a pattern."""
    crib = open_crib()
    tools = matching(crib.agent(agent).tools if agent else crib.tools, patterns or ["*"])
    if len(tools) > MOST_TOOLS.get(dialect, len(tools)):
        say(f"warning: one request may hold {MOST_TOOLS[dialect]} of these {len(tools)} tools. Choose with a PATTERN.")
    print_json(declare((crib.current(tool, os.environ) for tool in tools), dialect))
