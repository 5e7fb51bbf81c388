import sys
from pathlib import Path

import click

from toolcrib.cli.build import build_and_report
from toolcrib.cli.common import given_crib, say
from toolcrib.crib import scaffold
from toolcrib.crib.locate import is_crib
from toolcrib.spec import CribError, Problem


@click.command()
@click.argument("folder", required=False, type=click.Path(file_okay=False))
def init(folder: str | None) -> None:
    """Make FOLDER, or the current folder, a crib, and build it. Files that are there stay as they are."""
    named = folder or given_crib()
    root = Path(named or ".").resolve()
    if not named and root == Path.home().resolve():
        fix = "Give it a folder of its own: `toolcrib init ~/crib`."
        raise CribError(Problem("a crib in the home folder would be found from every folder below it", fix=fix))
    has_own_ignores = (root / ".gitignore").exists() and not is_crib(root)
    scaffold.init(root)
    if has_own_ignores:
        say(f"Your .gitignore stays as it is. See that it has: {' '.join(scaffold.NOT_FOR_GIT)}")
    if build_and_report(root).failed:
        sys.exit(1)
    say("Next, in that folder: `toolcrib new NAME` adds a tool, and `toolcrib link aichat` hands it to AIChat.")
