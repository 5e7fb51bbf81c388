import sys
import tempfile
from fnmatch import fnmatchcase
from pathlib import Path

import click

from toolcrib.cli.common import complete_names, json_option, open_crib, print_json, say
from toolcrib.runtime.call import call
from toolcrib.runtime.caller import Caller
from toolcrib.spec import CribError, Json
from toolcrib.system.origins import is_added


@click.command()
@click.argument("patterns", nargs=-1, shell_complete=complete_names)
@json_option
def test(patterns: tuple[str, ...], as_json: bool) -> None:
    """Run each `@meta example` of the tools that match, or of all.

    A tool's examples run in order in one empty folder, and without asking, unless someone else wrote the tool.
    """
    crib, runs = open_crib(), list[Json]()
    own_functions = (tool for agent in crib.agents for tool in agent.tools if tool.source.parent == agent.folder)
    tools = [t for t in (*crib.tools, *own_functions) if any(fnmatchcase(t.label, p) for p in patterns or "*")]
    if patterns and not tools:
        raise CribError(f"no tool matches {' '.join(patterns)}")
    for tool in tools:
        with tempfile.TemporaryDirectory() as folder:
            trust = () if is_added(tool.source) else (tool.label,)
            caller = Caller("test", Path(folder).resolve(), trust=trust, for_model=False)
            for arguments, expected in crib.current(tool, caller.env).meta.examples:
                # An example speaks of the script, whatever a list has bound.
                unbound = tool._replace(bound={k: v for k, v in tool.bound.items() if k not in arguments})
                result = call(crib, unbound, arguments, caller)
                passed = result.ok and expected in result.text
                runs.append({"tool": tool.label, "passed": passed, "expected": expected, "result": result.text})
                if not as_json:
                    say(
                        f"ok    {tool.label}"
                        if passed
                        else f"FAIL  {tool.label}: wanted {expected!r}, got {result.text[:500]!r}"
                    )
    failed = sum(not run["passed"] for run in runs)
    if as_json:
        print_json(runs)
    else:
        click.echo(f"{len(runs) - failed} passed, {failed} failed" if runs else "There is no `@meta example` to run.")
    sys.exit(failed > 0)
