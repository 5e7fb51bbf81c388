import sys
from pathlib import Path

import click

from toolcrib.cli.build import build_and_report
from toolcrib.cli.common import given_crib, say
from toolcrib.crib import scaffold


@click.command()
@click.argument("folder", required=False, type=click.Path(file_okay=False))
def init(folder: str | None) -> None:
    """Make FOLDER, or the current folder, a crib, and build it. Files that are there stay as they are."""
    root = Path(folder or given_crib() or ".").resolve()
    scaffold.init(root)
    if build_and_report(root).failed:
        sys.exit(1)
    say("Next, in that folder: `toolcrib new NAME` adds a tool, and `toolcrib link aichat` hands it to AIChat.")
