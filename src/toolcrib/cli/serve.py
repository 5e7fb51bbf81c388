import os
from contextlib import ExitStack
from pathlib import Path

import click

from toolcrib.cli.common import call_options, open_crib, say, variables_option
from toolcrib.cli.mcp import token_place
from toolcrib.spec import Json

_PORTS = click.IntRange(0, 65534)


@click.command()
@click.argument(
    "folder",
    metavar="[DIR]",
    required=False,
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
)
@click.option("--port", type=_PORTS, metavar="N", default=8720, help="Else 8720; an app gets the next. 0 for any.")
@click.option("--host", metavar="ADDRESS", default="127.0.0.1", help="Where to listen; else only on this machine.")
@click.option("--allow-host", "hosts", metavar="NAME", multiple=True, help="A name that clients reach the server by.")
@click.option("--allow-origin", "origins", metavar="URL", multiple=True, help="A site whose pages may use the API.")
@call_options
@variables_option
def serve(
    folder: Path | None,
    port: int,
    host: str,
    hosts: tuple[str, ...],
    origins: tuple[str, ...],
    trust: tuple[str, ...],
    sandbox: bool,
    workspace: Path,
    variables: Json,
) -> None:
    """Serve the workbench, a JSON API and MCP. Scripts are built again as they are saved.

    With DIR, serve that folder too, as an app whose pages can read and write it, call tools and ask a model.
    """
    from toolcrib.mcp_server import http
    from toolcrib.runtime.caller import Caller
    from toolcrib.web import api
    from toolcrib.web.folder import ServedFolder
    from toolcrib.web.server import App, Server

    crib = open_crib()
    served = ServedFolder(folder, crib.root, os.environ) if folder else None
    caller = Caller("web", workspace, trust=trust, sandbox=sandbox, variables=variables)
    with ExitStack() as stack:
        ports = [port, port and port + 1] if served else [port]
        listeners = [stack.enter_context(http.listen(host, one)) for one in ports]
        app = App(served, listeners[1]) if served else None
        server = Server(crib, caller, listeners[0], app, [host, *hosts], origins)
        base = http.url(listeners[0])
        click.echo(f"Workbench  {server.link}" + f"\nApp        {server.app_link}" * bool(app))
        click.echo(f"OpenAPI    {base}{api.PATH}/openapi.json\nMCP        {base}{http.PATH}")
        say(f"Those two take the bearer token in {token_place()}")
        http.serve(server, *listeners)
