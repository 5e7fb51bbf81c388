import os

import click

from toolcrib.cli.common import (
    built_tools,
    complete_names,
    crib_root,
    given_crib,
    json_option,
    print_json,
    print_table,
    say,
)
from toolcrib.spec import CribError
from toolcrib.spec.problem import did_you_mean
from toolcrib.system import trust as trusting


@click.command()
@click.argument("patterns", nargs=-1, shell_complete=complete_names)
@click.option("--path", "paths", multiple=True, type=click.Path(), help="A file or folder that tools may reach.")
@click.option("--remove", is_flag=True, help="Take these back.")
@json_option
def trust(patterns: tuple[str, ...], paths: tuple[str, ...], remove: bool, as_json: bool) -> None:
    """Let this crib's tools run without asking. With nothing given, list what is trusted.

    \b
    toolcrib trust execute_command 'fs_*' 'todo:*'
    toolcrib trust --path ~/notes
    toolcrib trust --remove 'fs_*'

    Trusting a tool does not let it outside the working folder: only --path does.
    """
    root = crib_root()
    patterns = trusting.split(patterns)
    before = trusting.stored(root)
    places = [path if path in before.paths else _place(path) for path in paths]
    if unknown := remove and [word for word in (*patterns, *places) if word not in (*before.tools, *before.paths)]:
        raise CribError(f"{unknown[0]} is not among what is trusted; `toolcrib trust` lists that")
    changes: dict[trusting.Kind, list[str]] = {"tools": list(patterns), "paths": places}
    for kind, words in changes.items():
        if words:
            trusting.change(root, kind, add=() if remove else words, remove=words if remove else ())
    if patterns and not remove:
        _warn_of_idle(patterns, before)
    now = trusting.stored(root)
    if as_json:
        print_json({"tools": now.tools, "paths": now.paths})
    else:
        say(f"Trusted in {root}:" if now.tools or now.paths else f"Nothing is trusted in {root}.")
        print_table([*(("tool", pattern) for pattern in now.tools), *(("path", path) for path in now.paths)])


def _warn_of_idle(patterns: tuple[str, ...], trusted: trusting.Trust) -> None:
    tools = built_tools(given_crib())
    for pattern in patterns:
        if tools and not any(map(trusted._replace(tools=(pattern,)).allows, tools)):
            say(f"warning: {pattern} covers no tool yet. {did_you_mean(pattern, (t.label for t in tools))}".strip())


def _place(path: str) -> str:
    """A link is not followed at the last step, since where it leads is judged for itself."""
    folder, name = os.path.split(os.path.abspath(os.path.expanduser(path)))
    entry = os.path.join(os.path.realpath(folder), name)
    return os.path.realpath(entry) if os.path.isdir(entry) else entry
