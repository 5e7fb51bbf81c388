import click

from toolcrib.cli.common import crib_root, say
from toolcrib.crib import build


@click.command()
def clean() -> None:
    """Remove functions.json, the shims and build/. What tools have stored in cache/ stays."""
    build.clean(root := crib_root())
    say(f"Removed the build of {root}")
