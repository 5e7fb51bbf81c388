"""The variables, programs and interpreter that a tool needs."""

from collections.abc import Callable, Iterator

from toolcrib.languages import Site, language
from toolcrib.spec import Problem, Tool
from toolcrib.system.home import Env
from toolcrib.system.programs import which


def with_defaults(tool: Tool, env: Env) -> dict[str, str]:
    """The environment with the tool's `@env` defaults. Tune's `X_KEY` stands in for `X_API_KEY`."""
    filled = dict(env)
    for variable in tool.meta.env:
        value = env.get(variable.name, env.get(variable.name.replace("_API_KEY", "_KEY"), variable.default))
        if value is not None:
            filled[variable.name] = value
    return filled


def unmet(tool: Tool, env: Env) -> Iterator[Problem]:
    for variable in tool.meta.env:
        value = env.get(variable.name)
        about = f" ({variable.description.splitlines()[0]})" if variable.description else ""
        if variable.required and not value:
            place = "your environment" if tool.meta.no_secrets else "the crib's .env"
            yield Problem(f"needs the variable {variable.name}{about}", tool.source, fix=f"Set it in {place}.")
        elif value and variable.choices and value not in variable.choices:
            yield Problem(f"needs {variable.name} to be one of: {', '.join(variable.choices)}", tool.source)
    for program in tool.meta.programs:
        if not which(program, env):
            yield Problem(f"needs the program {program}", tool.source, fix="Install it, or add its folder to PATH.")


def interpreter_finder(site: Site) -> Callable[[Tool], str | None]:
    """A function that names a script's interpreter if it is not installed, looking once for each kind of file."""
    known: dict[str, str | None] = {}

    def absent(tool: Tool) -> str | None:
        if tool.source.suffix not in known:
            known[tool.source.suffix] = language(tool.language).absent(tool, site)
        return known[tool.source.suffix]

    return absent
