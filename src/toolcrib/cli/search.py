import json
import os
import re
import textwrap

import click

from toolcrib.cli.common import count, json_option, open_crib, print_json, say
from toolcrib.spec import CribError, Json, Problem
from toolcrib.spec.text import visible
from toolcrib.system import workers

_MOST_WARNINGS = 3
_OPTION = re.compile(r"-k\d+|--json|-h|--help")


class _AnyQuery(click.Command):
    """A query may well look like an option: `--force`, `-march`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options: list[str] = []
        words: list[str] = []
        given = iter(args)
        for word in given:
            if word == "--":
                words += given
            elif word in ("-k", "-C"):
                options += [word, next(given, "")]
            else:
                (options if _OPTION.fullmatch(word) else words).append(word)
        return super().parse_args(ctx, [*options, "--", *words])


@click.command(cls=_AnyQuery)
@click.argument("name", metavar="AGENT")
@click.argument("query", nargs=-1, required=True)
@click.option("-k", type=click.IntRange(1, 10_000), default=5, metavar="N", help="How many passages; else 5.")
@json_option
def search(name: str, query: tuple[str, ...], k: int, as_json: bool) -> None:
    """Search an agent's documents, as its search_documents function does."""
    crib = open_crib()
    agent = crib.agent(name)
    source = agent.folder / "index.yaml"
    if not agent.documents:
        raise CribError(Problem("lists no documents", source, fix="List them under `documents:`, and build again."))
    request = {
        "root": str(crib.root),
        "source": str(source),
        "details": {"documents": list(agent.documents)},
        "arguments": {"query": " ".join(query), "k": k},
        "env": dict(os.environ),
    }
    [reply] = workers.ask("toolcrib.retrieval.service", request, os.environ)
    for warning in reply["warnings"][:_MOST_WARNINGS]:
        say(warning)
    if unsaid := reply["warnings"][_MOST_WARNINGS:]:
        say(f"`toolcrib build` lists {count(len(unsaid), 'more warning')}.")
    hits = json.loads(reply["text"])
    if reply["warnings"] or not hits:
        from toolcrib.crib.definition import read_definition

        if read_definition(agent.folder)[0].documents != agent.documents:
            say(str(Problem("lists other documents than at the last build", source, fix="Run `toolcrib build`.")))
    if as_json:
        print_json(hits)
    elif hits:
        click.echo("\n\n".join(map(_shown, hits)))
    else:
        say("No passage matches.")


def _shown(hit: Json) -> str:
    place = hit["source"] + (f":{hit['line']}" if "line" in hit else f", page {hit['page']}" if "page" in hit else "")
    title = click.style(visible(place, keep=""), bold=True) + f"  {visible(hit.get('heading', ''))}".rstrip()
    return f"{title}\n{textwrap.indent(visible(hit['text']), '    ')}"
