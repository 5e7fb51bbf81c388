import os
import sys
from concurrent.futures import ThreadPoolExecutor

import click

from toolcrib.cli.common import json_option, open_crib, print_json, print_table, say
from toolcrib.crib.envfile import read_dotenv
from toolcrib.models.client import NOT_SET_UP, Models
from toolcrib.models.providers import PROVIDERS
from toolcrib.spec import CribError


@click.command()
@click.argument("provider", required=False, type=click.Choice(list(PROVIDERS)))
@json_option
def models(provider: str | None, as_json: bool) -> None:
    """Ask each provider that is set up, or just one, for its models."""
    reachable = Models(os.environ, read_dotenv(open_crib().root, os.environ))
    if not (endpoints := [reachable.endpoint(provider)] if provider else list(reachable.available())):
        raise CribError(NOT_SET_UP)
    names, failed = [], False
    with ThreadPoolExecutor() as threads:
        for answer in [threads.submit(reachable.names, endpoint) for endpoint in endpoints]:
            try:
                names += sorted(answer.result())
            except CribError as error:
                say(str(error))
                failed = True
    if as_json:
        print_json(names)
    else:
        print_table([[name] for name in names])
    sys.exit(failed)
