import os
from pathlib import Path

import click

from toolcrib.cli.common import json_option, open_crib, print_json, print_table, say
from toolcrib.spec import Agent, Tool
from toolcrib.system.files import STOCK


@click.command("list")
@click.option("--find", "query", metavar="QUERY", help="Only the tools that best match these words, best first.")
@click.option("--stock", is_flag=True, help="List the stock, whether it is switched on or not.")
@json_option
def list_(query: str | None, stock: bool, as_json: bool) -> None:
    """List the tools and agents that are switched on."""
    tools, agents = _stock() if stock else _switched_on()
    if query is not None:
        from toolcrib.retrieval import find_tools

        tools, agents = find_tools([*tools, *(tool for agent in agents for tool in agent.tools)], query, 10), []
    rows = [{"name": tool.label, "kind": "tool", "description": tool.description} for tool in tools]
    rows += [{"name": agent.name, "kind": "agent", "description": agent.description} for agent in agents]
    if as_json:
        print_json(rows)
    elif rows:
        print_table([(row["name"], row["kind"], row["description"].partition("\n")[0]) for row in rows])
    else:
        say("Nothing is switched on." if query is None else "No tool matches.")


def _switched_on() -> tuple[list[Tool], list[Agent]]:
    crib = open_crib()
    if not Path.cwd().is_relative_to(crib.root):
        say(f"In {crib.root}:")
    return list(crib.tools), list(crib.agents)


def _stock() -> tuple[list[Tool], list[Agent]]:
    from toolcrib.crib.definition import read_definition
    from toolcrib.crib.reading import read_one
    from toolcrib.crib.shelf import Shelf
    from toolcrib.languages import Site

    shelf = Shelf(STOCK)
    tools = [read_one(path, Site(STOCK, os.environ)) for path in shelf.stock.values()]
    return tools, [read_definition(folder)[0] for folder in shelf.stock_agents.values()]
