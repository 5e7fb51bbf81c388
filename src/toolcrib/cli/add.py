import os
import shlex
import sys
from typing import TYPE_CHECKING

import click

from toolcrib.cli.common import count, json_option, print_json, say
from toolcrib.spec import CribError, Problem
from toolcrib.spec.text import visible
from toolcrib.system.files import STOCK

if TYPE_CHECKING:
    from toolcrib.crib.adding import Proposal

_FILES_SHOWN = 20

yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask.")


@click.command()
@click.argument("url")
@click.argument("names", nargs=-1)
@click.option("--ref", default="", help="A branch, a tag or a commit.")
@click.option("--dry-run", is_flag=True, help="Only show what would be added.")
@yes_option
@json_option
def add(url: str, names: tuple[str, ...], ref: str, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Copy tools and agents from a git repository into this crib: those named, or all.

    Nothing is run and nothing is overwritten. Each added tool asks before every call, until you trust it.
    """
    from toolcrib.cli.build import root_to_build
    from toolcrib.crib import adding
    from toolcrib.crib.shelf import Shelf
    from toolcrib.languages import Site

    site = Site(root_to_build(), os.environ)
    shelf = Shelf(STOCK)
    if not os.path.exists(url) and (shelf.look_up(url) or url in shelf.agents):
        listing = "agents.txt" if url in shelf.agents else "tools.txt"
        raise CribError(Problem(f"{url} is in the stock", fix=f"Name it in {listing}, and run `toolcrib build`."))
    proposal = adding.propose(site, url, names, ref)
    say("\n".join(visible(line, keep="") for line in _preview(proposal)))
    if is_added := bool(proposal.items) and not dry_run:
        confirm(f"Add {'it' if len(proposal.items) == 1 else 'these'} to {site.root}?", yes)
        adding.install(site, proposal)
        say("Added. Run `toolcrib build`. Calls will ask until you have read the code and run:")
        say(f"  toolcrib trust {shlex.join(proposal.trust_patterns)}")
    elif not proposal.items:
        say("There is nothing to add.")
    if as_json:
        files = {item: list(tree) for item, tree in proposal.items.items()}
        print_json(proposal._asdict() | {"items": files, "added": is_added})


def confirm(question: str, yes: bool) -> None:
    """Return if the person agrees."""
    if yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise CribError(Problem("there is nobody to ask, so nothing was changed", fix="Give --yes to go ahead."))
    if not click.confirm(visible(question), err=True):
        raise CribError("Nothing was changed.")


def _preview(proposal: "Proposal") -> list[str]:
    lines = [f"From {proposal.url} at {proposal.commit[:12]}:"]
    for item, tree in proposal.items.items():
        description, *uses = proposal.summaries.get(item, ["A helper"])
        lines += [f"  {item}: {description[:200]}", *(f"      {line}" for line in uses)]
        if item not in tree:
            names = [path.removeprefix(f"{item}/") for path in tree]
            more = ", ..." * (len(names) > _FILES_SHOWN)
            lines.append(f"      {count(len(names), 'file')}: {', '.join(names[:_FILES_SHOWN])}{more}")
    for reason in dict.fromkeys(proposal.left_out.values()):
        lines.append(f"Left out, since {reason}: {', '.join(i for i, r in proposal.left_out.items() if r == reason)}")
    return lines
