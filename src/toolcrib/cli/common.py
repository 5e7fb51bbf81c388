"""What the commands share: finding the crib, and printing. Data goes to stdout, all else to stderr."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from toolcrib.spec import CribError, Json, Problem, Tool
from toolcrib.spec.text import visible

if TYPE_CHECKING:
    from toolcrib.crib import Crib
    from toolcrib.runtime.caller import Caller

Command = TypeVar("Command", bound=Callable[..., Any])


def _remember_crib(ctx: click.Context, _: click.Parameter, value: str | None) -> None:
    if value:
        ctx.meta["crib"] = value


def _pairs(_: click.Context, __: click.Parameter, words: Sequence[str]) -> dict[str, str]:
    if stray := [word for word in words if "=" not in word[1:]]:
        raise click.BadParameter(f"{stray[0]!r} is not of the form NAME=VALUE")
    return dict(word.split("=", 1) for word in words)


crib_option = click.option(
    "-C",
    metavar="DIR",
    type=click.Path(file_okay=False),
    expose_value=False,
    is_eager=True,
    callback=_remember_crib,
    help="The crib; else TOOLCRIB_DIR, the nearest upward, or your default.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
variables_option = click.option(
    "--set", "variables", metavar="NAME=VALUE", multiple=True, callback=_pairs, help="Give a variable a value."
)


def call_options(command: Command) -> Command:
    """`trust`, `sandbox` and `workspace`, for commands that call tools."""
    folder = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
    click.option("--workspace", type=folder, default=".", help="The working folder; else the current one.")(command)
    click.option("--sandbox", is_flag=True, help="Run tools in a sandbox.")(command)
    click.option("--trust", metavar="PATTERN", multiple=True, help="Let these tools run without asking.")(command)
    return command


def terminal_caller(front_end: str, folder: Path, **more: Any) -> "Caller":
    """A caller that asks at this process's terminal, if it has one."""
    from toolcrib.runtime import terminal
    from toolcrib.runtime.caller import Caller

    return Caller(front_end, folder, ask=terminal.asker(), stdio=terminal.own_stdio())._replace(**more)


def given_crib() -> str | None:
    given: str | None = click.get_current_context().meta.get("crib")
    return given


def crib_root() -> Path:
    """The crib that is meant, built or not. Only `build` may run anything of it."""
    from toolcrib.crib.locate import locate

    return locate(given_crib()).root


def open_crib() -> "Crib":
    from toolcrib.crib import locate

    return locate.open_crib(given_crib())


def built_tools(given: str | None) -> list[Tool]:
    """Every tool and agent's function; none if there is no built crib."""
    from toolcrib.crib import locate

    try:
        crib = locate.open_crib(given)
    except CribError:
        return []
    return [*crib.tools, *(tool for agent in crib.agents for tool in agent.tools)]


def complete_names(ctx: click.Context, _: click.Parameter, start: str) -> list[str]:
    return [tool.label for tool in built_tools(ctx.meta.get("crib")) if tool.label.startswith(start)]


def say(text: str) -> None:
    click.echo(visible(text), err=True)


def print_json(value: Any) -> None:
    import json

    click.echo(json.dumps(value, indent=2, ensure_ascii=False, default=os.fspath))


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """Columns, with the last cut to fit a terminal."""
    import shutil

    cells = [[visible(str(cell), keep="") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    if os.isatty(1):
        room = shutil.get_terminal_size().columns
        lines = [line if len(line) <= room else line[: room - 1] + "…" for line in lines]
    if lines:
        click.echo("\n".join(lines))


def problems_as_json(problems: Iterable[Problem]) -> list[Json]:
    return [problem._asdict() for problem in problems]


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
