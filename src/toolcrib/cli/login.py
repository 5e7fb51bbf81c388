import os
import re
import sys

import click

from toolcrib.cli.common import say
from toolcrib.models import providers


@click.command()
@click.argument("provider", type=click.Choice(list(providers.PROVIDERS)))
@click.option("--url", default="", help="Its base URL, if not the usual one. The key goes to no other.")
@click.option("--remove", is_flag=True, help="Forget its key.")
def login(provider: str, url: str, remove: bool) -> None:
    """Store a provider's key, where only you can read it.

    The key is asked for, or read from a pipe, so that it stays out of your shell's history.
    """
    if remove:
        say(f"Forgot {provider}." if providers.log_out(provider, os.environ) else f"{provider} was not stored.")
        return
    known = providers.PROVIDERS[provider]
    url = url.rstrip("/") or providers.given(known, os.environ)[0] or known.url
    if not re.fullmatch(r"https?://[^\s/]+\S*", url):
        raise click.UsageError("give the server's address, such as --url http://127.0.0.1:8000/v1")
    if sys.stdin.isatty():
        key = click.prompt(f"Key for {url}", default="", show_default=False, hide_input=True, err=True).strip()
    else:
        key = sys.stdin.readline().removeprefix("\ufeff").strip()
    if not providers.is_key(key):
        raise click.UsageError("a key has no spaces, and only ASCII characters")
    if not key and url == known.url and not known.local:
        raise click.UsageError("no key was given")
    providers.log_in(provider, url, key, os.environ)
    say(f"Stored for {url}. `toolcrib models {provider}` tries it.")
