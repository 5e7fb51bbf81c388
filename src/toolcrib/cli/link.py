import os

import click

from toolcrib.cli.common import open_crib, say
from toolcrib.crib.clients import CLIENTS, client


@click.command(epilog=f"CLIENT is one of: {', '.join(CLIENTS)}.")
@click.argument("name", metavar="CLIENT", type=click.Choice(list(CLIENTS)))
def link(name: str) -> None:
    """Let a client use this crib. Nothing that the client already has is replaced."""
    say(client(name).link(open_crib().root, os.environ))
