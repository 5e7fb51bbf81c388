import os
import sys

import click

from toolcrib.cli.build import build_and_report, root_to_build
from toolcrib.cli.common import given_crib, say
from toolcrib.crib import locate, scaffold
from toolcrib.languages import LANGUAGES, SUFFIXES
from toolcrib.spec import CribError

_KINDS = {suffix[1:]: suffix for suffix in SUFFIXES} | {name: suffixes[0] for name, suffixes in LANGUAGES.items()}


@click.command()
@click.argument("name")
@click.option("--agent", is_flag=True, help="Make an agent, with its functions in that language.")
@click.option("--lang", type=click.Choice(list(_KINDS)), default="py", help="The language, if NAME has no suffix.")
def new(name: str, agent: bool, lang: str) -> None:
    """Add a tool or an agent that works as written, and build.

    \b
    toolcrib new greet            tools/greet.py
    toolcrib new greet.sh         also .js, .mjs, .cjs and .ts
    toolcrib new --agent helper   agents/helper/
    """
    stem, suffix = os.path.splitext(name.removeprefix("agents/" if agent else "tools/"))
    if suffix and suffix not in SUFFIXES:
        raise CribError(f"{suffix} is not a script's suffix: use one of {', '.join(SUFFIXES)}")
    root = root_to_build()
    may_build = locate.is_vouched_for(locate.locate(given_crib()))
    made = (scaffold.new_agent if agent else scaffold.new_tool)(root, stem, suffix or _KINDS[lang])
    failed = may_build and build_and_report(root).failed
    say(f"Wrote {os.path.relpath(made)}. Edit it, then run `toolcrib build`.")
    sys.exit(failed)
