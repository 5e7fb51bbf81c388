import os

import click

from toolcrib.cli.common import crib_root, say
from toolcrib.crib.clients import CLIENTS, client


@click.command(epilog=f"CLIENT is one of: {', '.join(CLIENTS)}.")
@click.argument("name", metavar="CLIENT", type=click.Choice(list(CLIENTS)))
def unlink(name: str) -> None:
    """Remove what `link` added to a client."""
    say(client(name).unlink(crib_root(), os.environ))
