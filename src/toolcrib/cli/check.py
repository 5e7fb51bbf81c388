import sys

import click

from toolcrib.cli.build import report_problems, root_to_build
from toolcrib.cli.common import count, given_crib, json_option, print_json, print_table, problems_as_json, say
from toolcrib.crib import check as checking
from toolcrib.crib.locate import is_vouched_for, locate
from toolcrib.spec import CribError
from toolcrib.spec.dialects import approximate_tokens


@click.command()
@json_option
def check(as_json: bool) -> None:
    """Find what would fail at a call, and show the tokens that each tool adds to a prompt."""
    root = root_to_build()
    # Checking imports starts the crib's own interpreter.
    if not is_vouched_for(locate(given_crib())):
        raise CribError(f"{root} is not built yet: if you trust its scripts, run `toolcrib build` there")
    plan = checking.check(root)
    offered = [*plan.tools, *(tool for agent in plan.agents for tool in agent.tools)]
    tokens = {tool.label: approximate_tokens(tool) for tool in offered}
    if as_json:
        found = {"problems": problems_as_json(plan.problems), "skipped": plan.skipped}
        print_json({"ok": not plan.failed, **found, "tokens": tokens})
        sys.exit(plan.failed)
    print_table([(label, f"~{number} tokens") for label, number in tokens.items()])
    report_problems(plan)
    errors = sum(not problem.warning for problem in plan.problems)
    tools = f"{count(len(plan.tools), 'tool')} (~{sum(tokens[tool.label] for tool in plan.tools)} tokens)"
    findings = f"{count(errors, 'problem')}, {count(len(plan.problems) - errors, 'warning')}"
    say(f"Checked {tools} and {count(len(plan.agents), 'agent')}: {findings}.")
    sys.exit(plan.failed)
