import os

import click

from toolcrib.cli.common import json_option, print_json, print_table, say
from toolcrib.models import providers
from toolcrib.system import settings


@click.command()
@click.argument("name", required=False, type=click.Choice(list(settings.SETTINGS)), metavar="[NAME]")
@click.argument("value", required=False)
@click.option("--unset", is_flag=True, help="Put a setting back to its default.")
@json_option
def config(name: str | None, value: str | None, unset: bool, as_json: bool) -> None:
    """Show the settings and providers, show one setting, or change it.

    \b
    toolcrib config
    toolcrib config model anthropic:claude-sonnet-5-6
    toolcrib config model --unset
    """
    if unset and (name is None or value is not None):
        raise click.UsageError("--unset takes a NAME and no VALUE")
    if name is None:
        _show_all(as_json)
    elif value is None and not unset:
        (print_json if as_json else click.echo)(settings.load()[name])
    else:
        settings.save(name, providers.full_name(value) if name == "model" and value else value)
        if os.environ.get(variable := f"TOOLCRIB_{name.upper()}"):
            say(f"Stored, but {variable} is set, and comes first.")


def _show_all(as_json: bool) -> None:
    values = settings.load()
    endpoints = (providers.endpoint(name, os.environ) for name in providers.PROVIDERS)
    masked = [one._replace(key=_mask(one.key), url=providers.shown(one.url)) for one in endpoints if one.source]
    if as_json:
        print_json({"settings": values, "providers": [endpoint._asdict() for endpoint in masked]})
        return
    print_table([(name, value or "-", settings.SETTINGS[name].description) for name, value in values.items()])
    if masked:
        click.echo()
        print_table([(name, url, key or "no key", f"from {source}") for name, url, key, source in masked])


def _mask(key: str) -> str:
    return key and "****" + (key[-4:] if len(key) >= 20 else "")
