import os
import re
import sys
from pathlib import Path

import click

from toolcrib.cli.common import call_options, open_crib, say, variables_option
from toolcrib.spec import CribError, Json, Problem
from toolcrib.spec.problem import did_you_mean

_ADDRESS = re.compile(r"(?:\[?(.*?)\]?:)?([0-9]{1,5})")


def parse_address(_: click.Context, __: click.Parameter, text: str | None) -> tuple[str, int] | None:
    if text is None:
        return None
    if not (found := _ADDRESS.fullmatch(text)) or int(found[2]) > 65535:
        raise click.BadParameter(f"{text!r} is not PORT or HOST:PORT")
    return found[1] or "127.0.0.1", int(found[2])


def token_place() -> str:
    from toolcrib.mcp_server.guard import TOKEN_VARIABLE, token_file

    return TOKEN_VARIABLE if os.environ.get(TOKEN_VARIABLE, "").strip() else str(token_file(os.environ))


@click.command()
@click.option("--agent", metavar="NAME", default="", help="Serve this agent: its tools, instructions and documents.")
@click.option("--find", is_flag=True, help="Offer only find_tools and call_tool. For a large crib.")
@click.option("--http", "address", metavar="[HOST:]PORT", callback=parse_address, help="Serve HTTP, and not stdio.")
@click.option("--allow-host", "hosts", metavar="NAME", multiple=True, help="A name that clients reach the server by.")
@click.option("--allow-origin", "origins", metavar="URL", multiple=True, help="A site whose pages may use it.")
@call_options
@variables_option
def mcp(
    agent: str,
    find: bool,
    address: tuple[str, int] | None,
    hosts: tuple[str, ...],
    origins: tuple[str, ...],
    trust: tuple[str, ...],
    sandbox: bool,
    workspace: Path,
    variables: Json,
) -> None:
    """Serve the crib's tools to MCP clients. Scripts are built again as they are saved.

    Over HTTP, clients send a bearer token: TOOLCRIB_TOKEN, or else one that is made for you.
    """
    crib = open_crib()
    known = [variable.name for variable in crib.agent(agent).variables] if agent else []
    for name in (name for name in variables if name not in known):
        fix = (did_you_mean(name, known) or f"It has: {', '.join(known) or 'none'}.") if agent else "Add --agent NAME."
        raise CribError(Problem(f"{agent or 'the crib'} has no variable {name!r} to set", fix=fix))
    if not address:
        from toolcrib.mcp_server.launch import Options, serve_stdio

        if hosts or origins:
            raise click.UsageError("--allow-host and --allow-origin go with --http")
        if os.isatty(0):
            say("Serving MCP on stdin and stdout. To have a client start this, use `toolcrib link`.")
        sys.exit(serve_stdio(Options(str(crib.root), str(workspace), agent, find, trust, sandbox, variables)))

    from toolcrib.mcp_server import guard, http
    from toolcrib.runtime.caller import Caller

    token = guard.access_token(os.environ)
    caller = Caller("mcp", workspace, trust=trust, sandbox=sandbox, variables=variables)
    app = http.application(http.Endpoint(crib, caller, agent=agent, find=find))
    with http.listen(*address) as listener:
        say(f"Serving MCP at {http.url(listener)}{http.PATH}")
        say(f"The bearer token is in {token_place()}")
        http.serve(guard.Guard(app, token, hosts=[address[0], *hosts], origins=origins), listener)
