"""Finding what would fail at a call, before any call."""

import os
from collections.abc import Iterator
from pathlib import Path

from toolcrib.crib import clients, needs
from toolcrib.crib.envfile import read_dotenv
from toolcrib.crib.outputs import changed, render
from toolcrib.crib.plan import Plan, make_plan
from toolcrib.languages import LANGUAGES, Site, language
from toolcrib.spec import Problem, Tool
from toolcrib.system.home import Env

_MOST_TOOLS = 128
_SET_AT_THE_CALL = ("LLM_AGENT_", "LLM_TOOL_", "LLM_ROOT_DIR", "LLM_OUTPUT")


def check(root: Path, env: Env = os.environ) -> Plan:
    """The crib's plan, with all findings among its problems."""
    site = Site(root, env)
    plan = make_plan(site, connect=False)
    found = [] if plan.failed else list(_build_findings(root, plan, env))
    found += _tool_findings(plan, site)
    for agent in plan.agents:
        if agent.documents:
            from toolcrib import retrieval

            found += retrieval.check(root, agent, env)
    return plan._replace(problems=list(dict.fromkeys([*plan.problems, *found])))


def _build_findings(root: Path, plan: Plan, env: Env) -> Iterator[Problem]:
    if any(changed(root, render(root, plan))):
        yield Problem("the build is out of date", fix="Run `toolcrib build`.")
    for name in clients.CLIENTS:
        yield from clients.client(name).check(root, env)
    if len(plan.tools) > _MOST_TOOLS:
        message = f"{len(plan.tools)} tools are on, and some providers take only {_MOST_TOOLS} in a request"
        yield Problem(message, root / "tools.txt", fix="Group them into agents.", warning=True)


def _tool_findings(plan: Plan, site: Site) -> Iterator[Problem]:
    is_readable = not any(problem.path == site.root / ".env" and not problem.warning for problem in plan.problems)
    secrets = read_dotenv(site.root, site.env) if is_readable else {}
    scripts = [tool for tool in plan.every_tool if tool.language in LANGUAGES]
    for tool in scripts:
        yield from _undescribed(tool)
        if tool.meta.env or tool.meta.programs:
            env = needs.with_defaults(tool, site.env if tool.meta.no_secrets else {**secrets, **site.env})
            own = tuple(variable for variable in tool.meta.env if not variable.name.startswith(_SET_AT_THE_CALL))
            yield from needs.unmet(tool._replace(meta=tool.meta._replace(env=own)), env)
    absent = needs.interpreter_finder(site)
    for tool in filter(absent, scripts):
        yield Problem(f"needs {absent(tool)}, which is not installed", tool.source, fix="Install it.")
    for name in dict.fromkeys(tool.language for tool in scripts):
        yield from language(name).check([tool for tool in scripts if tool.language == name and not absent(tool)], site)


def _undescribed(tool: Tool) -> Iterator[Problem]:
    if names := [name for name, schema in tool.parameters["properties"].items() if not schema.get("description")]:
        fix = "A model fills in a parameter better when it is told what the parameter is."
        yield Problem(f"{tool.name} does not describe: {', '.join(names)}", tool.source, tool.line, fix, warning=True)
