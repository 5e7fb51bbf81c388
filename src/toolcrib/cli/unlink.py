import os

import click

from toolcrib.cli.common import crib_root, say
from toolcrib.crib.clients import CLIENTS, client


@click.command()
@click.argument("name", type=click.Choice(list(CLIENTS)))
def unlink(name: str) -> None:
    """Remove what `link` added to a client."""
    say(client(name).unlink(crib_root(), os.environ))
