import json
import sys
from collections.abc import Iterable, Iterator
from datetime import datetime
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

import click

from toolcrib.cli.common import json_option, print_json, print_table, terminal_caller
from toolcrib.runtime import logbook
from toolcrib.spec import CribError, Json


@click.command()
@click.option("-n", "most", type=click.IntRange(0), default=20, help="How many to list; 0 for all.", show_default=True)
@click.option("-f", "--follow", is_flag=True, help="Go on printing calls as they are made.")
@click.option("--tool", metavar="PATTERN", help="Only tools that match.")
@click.option("--front-end", metavar="NAME", help="Only calls from shim, run, mcp, chat, web, ...")
@click.option("--failed", is_flag=True, help="Only calls that did not go well, and models' errors.")
@click.option("--since", type=click.DateTime(), metavar="DATE", help="Only from this local date or time on.")
@click.option("--stats", is_flag=True, help="Sum the calls by tool, and tokens and cost by model.")
@click.option("--replay", metavar="ID", help="Make a call again; `last` is the newest.")
@json_option
def logs(
    most: int,
    follow: bool,
    tool: str | None,
    front_end: str | None,
    failed: bool,
    since: datetime | None,
    stats: bool,
    replay: str | None,
    as_json: bool,
) -> None:
    """List the calls that were made, from every front end, oldest first."""

    def wanted(entries: Iterable[Json]) -> Iterator[Json]:
        for entry in entries:
            if since and datetime.fromisoformat(entry["time"]) < since.astimezone():
                continue
            if tool and not fnmatchcase(entry.get("tool", ""), tool):
                continue
            if failed and "error" not in entry:
                continue
            if front_end in (None, entry.get("front_end")):
                yield entry

    listed = ("call", "error") if failed else ("call",)
    if replay:
        _replay(logbook.find(replay))
    elif stats:
        _print_stats(list(wanted(logbook.newest_first())), as_json)
    else:
        calls = (entry for entry in wanted(logbook.newest_first()) if entry["event"] in listed)
        _print_calls(list(islice(calls, most or None))[::-1], as_json, as_lines=follow)
        for entry in wanted(logbook.follow()) if follow else ():
            _print_calls([entry] * (entry["event"] in listed), as_json, as_lines=True)


def _print_calls(entries: list[Json], as_json: bool, *, as_lines: bool) -> None:
    if as_json and as_lines:
        click.echo("".join(f"{json.dumps(entry)}\n" for entry in entries), nl=False)
    elif as_json:
        print_json(entries)
    else:
        print_table([_row(entry) for entry in entries])


def _row(entry: Json) -> list[str]:
    when = datetime.fromisoformat(entry["time"]).astimezone().strftime("%Y-%m-%d %H:%M:%S")
    if entry["event"] == "error":
        return [entry["id"], when, entry["front_end"], entry["model"], "error", "", entry["error"]]
    arguments = json.dumps(entry["arguments"], ensure_ascii=False)[:200]
    return [entry["id"], when, entry["front_end"], entry["tool"], entry["outcome"], f"{entry['ms']:.0f} ms", arguments]


def _print_stats(entries: list[Json], as_json: bool) -> None:
    from toolcrib.chat.prices import cost

    tables = {"tools": logbook.summarise(entries), "models": logbook.usage(entries, cost)}
    if as_json:
        print_json(tables)
        return
    if tools := tables["tools"]:
        print_table([list(tools[0]), *(list(row.values()) for row in tools)])
    if models := tables["models"]:
        click.echo("\n" * bool(tools), nl=False)
        _print_usage(models + [_total(models)] * (len(models) > 1))


def _total(models: list[Json]) -> Json:
    known = {name: [row[name] for row in models if row[name] is not None] for name in models[0] if name != "model"}
    return {"model": "total", **{name: sum(values) if values else None for name, values in known.items()}}


def _print_usage(models: list[Json]) -> None:
    """A `+` follows a cost that leaves out replies with no known price."""
    counts = [name for name in models[0] if name not in ("model", "cost_usd", "unpriced")]
    rows = [["model", "cost", *(name.removesuffix("_tokens") for name in counts)]]
    for row in models:
        cost = "unknown" if row["cost_usd"] is None else f"${row['cost_usd']:.4f}" + "+" * bool(row["unpriced"])
        rows.append([row["model"], cost, *(f"{row[name]:,}" for name in counts)])
    print_table(rows)


def _replay(entry: Json) -> None:
    from toolcrib.runtime.replay import replay

    result = replay(entry, terminal_caller("replay", Path.cwd(), for_model=False))
    if not result.ok:
        raise CribError(f"error: {json.loads(result.text)['error']}")
    click.echo(result.text, nl=sys.stdout.isatty(), color=True)
