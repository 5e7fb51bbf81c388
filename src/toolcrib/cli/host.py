import time
from contextlib import suppress

import click

from toolcrib.cli.common import count, json_option, print_json, print_table, say
from toolcrib.system import residents


@click.group()
def host() -> None:
    """The warm host and its workers. They start on first use and end when idle; TOOLCRIB_HOST=0 turns them off."""


@host.command()
@json_option
def status(as_json: bool) -> None:
    """List those that are running."""
    import psutil

    rows = []
    for resident in residents.running():
        with suppress(psutil.Error):
            process = psutil.Process(resident.pid)
            figures = {"memory_mb": process.memory_info().rss >> 20, "spares": len(process.children(recursive=True))}
            rows.append(resident._asdict() | figures | {"seconds": round(time.time() - process.create_time())})
    if as_json:
        print_json(rows)
    elif rows:
        line = "{name}|pid {pid}|up {seconds} s|{memory_mb} MB|{spares} child processes"
        print_table([line.format_map(row).split("|") for row in rows])
    else:
        click.echo("No host is running.")


@host.command()
def stop() -> None:
    """Stop them all."""
    say(f"Stopped {count(len(residents.stop()), 'resident')}.")
