import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from toolcrib.cli.common import built_tools, call_options, complete_names, open_crib, variables_option
from toolcrib.runtime import shim
from toolcrib.spec import CribError, Json


class _Run(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Our options may come after the tool's name, but a value that looks like one stays a value."""
        takes_value = {name: not getattr(p, "is_flag", False) for p in self.get_params(ctx) for name in p.opts}
        ours, rest = list[str](), list[str]()
        given = args[args.index("-C") + 1] if "-C" in args[:-1] else ctx.meta.get("crib")
        words = iter(args)
        for word in words:
            name = word.partition("=")[0]
            if word == "--":
                rest += words
            elif name in takes_value and not (rest[1:] and _wants_value(given, rest[0], rest[-1])):
                ours += [word, *([next(words, "")] if takes_value[name] and "=" not in word else [])]
            else:
                rest.append(word)
        if rest and not ctx.resilient_parsing and set(ours) & set(ctx.help_option_names):
            from toolcrib.cli.show import show

            ctx.meta["crib"] = given
            with ctx.scope(cleanup=False):
                ctx.invoke(show, name=rest[0])
            ctx.exit()
        return super().parse_args(ctx, args if ctx.resilient_parsing else [*ours, "--", *rest])


@click.command(cls=_Run)
@click.argument("name", metavar="TOOL", shell_complete=complete_names)
@click.argument("words", metavar="[JSON | - | --PARAMETER VALUE ...]", nargs=-1)
@call_options
@variables_option
def run(
    name: str, words: tuple[str, ...], trust: tuple[str, ...], sandbox: bool, workspace: Path, variables: Json
) -> None:
    """Call a tool, or AGENT:FUNCTION, and print its whole result.

    \b
    toolcrib run greet --name Ada
    toolcrib run greet '{"name": "Ada"}'
    toolcrib run greet - < arguments.json
    toolcrib run greet --help         its parameters

    Put -- before a tool's parameter that has the name of an option below.
    """
    crib = open_crib()
    words = tuple(os.fsencode(word).decode(errors="surrogateescape") for word in words)  # UTF-8 in any locale
    if crib.has_agent(name):
        functions = ", ".join(tool.label for tool in crib.agent(name).tools)
        raise CribError(f"{name} is an agent. Call one of its functions: {functions}")
    given = words[0] if len(words) == 1 and not words[0].startswith("--") else None
    arguments = given if given is not None else json.dumps(_from_options(words, crib.tool(name).schema))
    sys.stderr.flush()
    shim.main(
        words=["", arguments],
        root=str(crib.root),
        label=name,
        folder=str(workspace),
        trust=trust,
        sandbox=sandbox,
        variables=variables,
    )


def _from_options(words: Sequence[str], schema: Json) -> Json:
    """Every value is given as text: the call path makes it the type that the schema asks for."""
    known = schema.get("properties", {})
    arguments: Json = {}
    rest = list(reversed(words))
    while rest:
        option, has_value, value = (word := rest.pop()).partition("=")
        if not option.startswith("--"):
            wanted = ", ".join(f"--{name}" for name in known) or "no parameters"
            raise click.UsageError(f"{word!r} is neither --PARAMETER nor one JSON object. The tool takes {wanted}.")
        name = _parameter(option, known)
        kind = known.get(name, {}).get("type")
        if not has_value:
            is_switch = (kind == "boolean" or name not in known) and (not rest or rest[-1].startswith("--"))
            if not (rest or is_switch):
                raise click.UsageError(f"{option} needs a value")
            value = "true" if is_switch else rest.pop()
        if kind == "array" and (name in arguments or not _is_json_array(value)):
            arguments.setdefault(name, []).append(value)
        elif name in arguments:
            raise click.UsageError(f"{option} is given twice")
        else:
            arguments[name] = json.loads(value) if kind == "array" else value
    return arguments


def _parameter(option: str, known: Json) -> str:
    return option[2:] if option[2:] in known else option[2:].replace("-", "_")


def _wants_value(given_crib: str | None, label: str, word: str) -> bool:
    if not word.startswith("--") or "=" in word:
        return False
    known: Json = next(
        (tool.schema.get("properties", {}) for tool in built_tools(given_crib) if tool.label == label), {}
    )
    return (name := _parameter(word, known)) in known and known[name].get("type") != "boolean"


def _is_json_array(text: str) -> bool:
    try:
        return isinstance(json.loads(text), list)
    except (ValueError, RecursionError):
        return False
