import json
import os

import click

from toolcrib.cli.common import complete_names, json_option, open_crib, print_json, print_table
from toolcrib.spec import Agent, Json, Tool
from toolcrib.spec.dialects import approximate_tokens, declare
from toolcrib.spec.text import visible


@click.command()
@click.argument("name", shell_complete=complete_names)
@json_option
def show(name: str, as_json: bool) -> None:
    """Show a tool, an agent, or AGENT:FUNCTION."""
    crib = open_crib()
    if crib.has_agent(name):
        _show_agent(crib.agent(name), as_json)
    else:
        _show_tool(crib.current(crib.find(name), os.environ), as_json)


def _show_tool(tool: Tool, as_json: bool) -> None:
    meta = tool.meta
    if as_json:
        tags = meta._asdict() | {
            "env": [v._asdict() for v in meta.env],
            "examples": [e._asdict() for e in meta.examples],
        }
        about = {"name": tool.label, "description": tool.description, "parameters": tool.parameters}
        print_json(
            about | {"bound": tool.bound, "meta": tags, "source": tool.source, "tokens": approximate_tokens(tool)}
        )
        return
    click.echo(visible(f"{tool.label}  ({tool.source}, ~{approximate_tokens(tool)} tokens)\n\n{tool.description}\n"))
    schema = declare([tool], "aichat")[0]["parameters"]
    rows = [
        (f"  --{name}", _kind(part), _need(name, part, schema), part.get("description", "").replace("\n", " "))
        for name, part in schema.get("properties", {}).items()
    ]
    print_table(
        rows + [(f"  {name}", "", "bound", json.dumps(value, ensure_ascii=False)) for name, value in tool.bound.items()]
    )
    facts = {
        "Asks before it runs": meta.confirm,
        f"Asks when {', '.join(meta.paths)} is outside the working folder": meta.paths,
        "Changes nothing": meta.read_only,
        f"Needs {', '.join([*meta.programs, *(v.name for v in meta.env if v.required)])}": meta.programs
        or any(variable.required for variable in meta.env),
    }
    if said := [f"{fact}." for fact, holds in facts.items() if holds]:
        click.echo("\n" * bool(rows) + " ".join(said))


def _kind(schema: Json) -> str:
    if "items" in schema:
        return f"{_kind(schema['items'])}[]"
    return "|".join(schema.get("enum") or map(_kind, schema.get("anyOf", ()))) or str(schema.get("type", "any"))


def _need(name: str, part: Json, schema: Json) -> str:
    if name in schema.get("required", ()):
        return "required"
    return f"= {json.dumps(part['default'], ensure_ascii=False)}" if "default" in part else "optional"


def _show_agent(agent: Agent, as_json: bool) -> None:
    if as_json:
        fields = agent._asdict() | {"variables": [variable._asdict() for variable in agent.variables]}
        del fields["hidden"]
        print_json(fields | {"tools": [tool.name for tool in agent.tools]})
        return
    instructions = "(Its _instructions function gives them.)" if agent.dynamic_instructions else agent.instructions
    paragraphs = [f"{agent.name}  ({agent.folder})", agent.description.strip(), instructions.strip()]
    click.echo(visible("\n\n".join(filter(None, paragraphs)) + "\n"))
    rows = [("function", tool.name, tool.description.partition("\n")[0]) for tool in agent.tools]
    rows += [("variable", variable.name, variable.description) for variable in agent.variables]
    print_table(rows + [("documents", entry, "") for entry in agent.documents])
