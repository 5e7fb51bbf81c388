import sys
import time
from pathlib import Path

import click

from toolcrib.cli.common import count, given_crib, json_option, print_json, problems_as_json, say
from toolcrib.crib import build as building
from toolcrib.crib.locate import default_root, locate
from toolcrib.crib.plan import Plan
from toolcrib.spec import CribError, Problem


@click.command()
@click.option("--watch", is_flag=True, help="Build again whenever a file is saved.")
@json_option
def build(watch: bool, as_json: bool) -> None:
    """Read the scripts, and write functions.json and the shims. If anything is wrong, the last build stays."""
    root = root_to_build()
    if not watch:
        sys.exit(build_and_report(root, as_json).failed)
    from toolcrib.crib.watch import changes

    say("Watching for changes. Ctrl-C stops.")
    for _ in changes(root):
        build_and_report(root, as_json)


def root_to_build() -> Path:
    root, here = locate(given_crib()).root, Path.cwd()
    if root == default_root() and not given_crib():
        # Someone who builds in a folder of scripts does not mean their default crib.
        if (here / "mcp.json").exists():
            return here
        if (here / "tools").is_dir() and here != root:
            raise CribError(Problem("has tools/ but no tools.txt", here, fix="Run `toolcrib init` to make it a crib."))
        from toolcrib.crib.scaffold import init

        init(root)
    return root


def build_and_report(root: Path, as_json: bool = False) -> Plan:
    plan = building.build(root, progress=_Progress())
    if as_json:
        built = {"tools": [tool.name for tool in plan.tools], "agents": [agent.name for agent in plan.agents]}
        print_json(
            {"ok": not plan.failed, **built, "skipped": plan.skipped, "problems": problems_as_json(plan.problems)}
        )
        return plan
    report_problems(plan)
    if plan.failed:
        say(f"Not built: {count(sum(not problem.warning for problem in plan.problems), 'problem')} to mend.")
    else:
        say(f"Built {count(len(plan.tools), 'tool')} and {count(len(plan.agents), 'agent')} in {root}")
    return plan


def report_problems(plan: Plan) -> None:
    for problem in plan.problems:
        say(str(problem))
    for program, names in plan.skipped.items():
        say(f"Skipped {', '.join(dict.fromkeys(names))}: {program} is not installed.")


class _Progress:
    """Silent for an index that is quick."""

    def __init__(self) -> None:
        self._next = time.monotonic() + 1
        self._has_shown = False

    def __call__(self, agent: str, done: int, total: int) -> None:
        if time.monotonic() > self._next or (self._has_shown and done == total):
            in_place = sys.stderr.isatty() and done < total
            click.echo(f"Indexing {agent}'s documents: {done} of {total}" + "\r" * in_place, err=True, nl=not in_place)
            self._next, self._has_shown = time.monotonic() + (0.1 if in_place else 2), done < total
