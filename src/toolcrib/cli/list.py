import os

import click

from toolcrib.cli.common import json_option, open_crib, print_json, print_table
from toolcrib.spec import Agent, Tool
from toolcrib.system.files import STOCK


@click.command("list")
@click.option("--find", "query", metavar="QUERY", help="Only the tools that best match these words, best first.")
@click.option("--stock", is_flag=True, help="List the stock, whether it is switched on or not.")
@json_option
def list_(query: str | None, stock: bool, as_json: bool) -> None:
    """List the tools and agents that are switched on."""
    tools, agents = _stock() if stock else (list((crib := open_crib()).tools), list(crib.agents))
    if query is not None:
        from toolcrib.retrieval import find_tools

        tools, agents = find_tools([*tools, *(tool for agent in agents for tool in agent.tools)], query, 10), []
    rows = [{"name": tool.label, "kind": "tool", "description": tool.description} for tool in tools]
    rows += [{"name": agent.name, "kind": "agent", "description": agent.description} for agent in agents]
    if as_json:
        print_json(rows)
    else:
        print_table([(row["name"], row["kind"], row["description"].partition("\n")[0]) for row in rows])


def _stock() -> tuple[list[Tool], list[Agent]]:
    from toolcrib.crib.definition import read_definition
    from toolcrib.crib.reading import read_one
    from toolcrib.crib.shelf import Shelf
    from toolcrib.languages import Site

    shelf = Shelf(STOCK)
    tools = [read_one(path, Site(STOCK, os.environ)) for path in shelf.stock.values()]
    return tools, [read_definition(folder)[0] for folder in shelf.stock_agents.values()]
