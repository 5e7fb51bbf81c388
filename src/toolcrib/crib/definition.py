"""An agent's `index.yaml`."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import jsonschema_rs
import yaml

from toolcrib.spec import Agent, AgentVariable, CribError, Json, Problem
from toolcrib.spec.problem import did_you_mean
from toolcrib.system.files import read_text

SCHEMA = Path(__file__).with_name("index.schema.json")
_NULL = "tag:yaml.org,2002:null"
_SLIPS = {
    r"^ *\t": "YAML does not allow a tab here: use spaces.",
    r"(^ *|[:-])\xa0": "There is a no-break space here or just above: use a plain one.",
    r"^```": "Take away the code fence.",
}
_MOST_PROBLEMS = 50
_DEPTH = 3  # The schema goes no deeper, and so neither aliases nor nesting can make the work grow.


class _Composer(yaml.composer.Composer, yaml.resolver.Resolver):
    """Only libyaml's parser takes all the tabs that YAML allows, but its own composer can crash on deep nesting."""

    def __init__(self, text: str) -> None:
        yaml.composer.Composer.__init__(self)
        yaml.resolver.Resolver.__init__(self)
        parser = getattr(yaml, "CSafeLoader", yaml.SafeLoader)(text)
        self.check_event, self.peek_event, self.get_event = parser.check_event, parser.peek_event, parser.get_event


def read_definition(folder: Path) -> tuple[Agent, list[Problem]]:
    """An agent without its tools, and any warnings."""
    path = folder / "index.yaml"
    if not path.exists() and (misnamed := path.with_suffix(".yml")).exists():
        raise CribError(Problem("is not read", misnamed, fix="Rename it to index.yaml."))
    document = _compose(path)
    fields = _plain(document, _DEPTH) if document else {}
    if isinstance(fields, dict) and str(fields.get("dynamic_instructions")).lower() in ("true", "false"):
        fields["dynamic_instructions"] = fields["dynamic_instructions"].lower() == "true"
    if errors := list(islice(_validator().iter_errors(fields), _MOST_PROBLEMS)):
        raise CribError(*(_explain(error, document, path) for error in errors))
    agent = Agent(
        name=folder.name,
        folder=folder,
        title=fields["name"],
        description=fields.get("description", ""),
        version=fields.get("version", ""),
        instructions=fields.get("instructions", ""),
        dynamic_instructions=fields.get("dynamic_instructions", False),
        variables=tuple(
            AgentVariable(v["name"], v.get("description", ""), v.get("default")) for v in fields.get("variables", ())
        ),
        starters=tuple(fields.get("conversation_starters", ())),
        documents=tuple(fields.get("documents", ())),
    )
    return agent, list(islice(_misspellings(fields, document, path), _MOST_PROBLEMS))


def for_aichat(agent: Agent) -> str:
    """The definition without `documents`, which AIChat would offer to index a second time."""
    fields = {
        "name": agent.title,
        "description": agent.description,
        "version": agent.version,
        "instructions": agent.instructions,
        "dynamic_instructions": agent.dynamic_instructions,
        "variables": [{k: v for k, v in variable._asdict().items() if v is not None} for variable in agent.variables],
        "conversation_starters": list(agent.starters),
    }
    return yaml.dump(fields, Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper), allow_unicode=True, sort_keys=False)


@cache
def _schema() -> Json:
    schema: Json = json.loads(SCHEMA.read_bytes())
    return schema


@cache
def _validator() -> jsonschema_rs.Validator:
    return jsonschema_rs.validator_for(_schema())


def _compose(path: Path) -> yaml.Node | None:
    text = read_text(path)
    try:
        return _Composer(text).get_single_node()
    except yaml.MarkedYAMLError as error:
        cause, line = error.problem, error.problem_mark.line + 1 if error.problem_mark else 1
    except yaml.reader.ReaderError as error:
        cause, line = error.reason, text.encode().count(b"\n", 0, error.position) + 1
    except RecursionError:
        cause, line = "it is nested too deeply", 1
    # A key that no space follows runs on into the next line, which is where the parser gives up.
    near = text.split("\n")[max(line - 2, 0) : line]
    fix = next((fix for slip, fix in _SLIPS.items() if any(re.search(slip, each) for each in near)), "")
    raise CribError(Problem(f"is not valid YAML: {cause}", path, line, fix))


def _plain(node: yaml.Node, depth: int) -> Any:
    """A node's value with every scalar as it was written, as AIChat takes them: `version: 1.10` stays "1.10"."""
    if isinstance(node, yaml.ScalarNode):
        return node.value
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, depth - 1) for item in node.value if depth and item.tag != _NULL]
    return {str(key.value): _plain(item, depth - 1) for key, item in node.value if depth and item.tag != _NULL}


def _line(node: yaml.Node | None, steps: Sequence[str | int]) -> int:
    for step in steps:
        if isinstance(node, yaml.MappingNode):
            node = next((item for key, item in node.value if key.value == step), node)
        elif isinstance(node, yaml.SequenceNode):
            node = [item for item in node.value if item.tag != _NULL][int(step)]
    return node.start_mark.line + 1 if node else 1


def _explain(error: jsonschema_rs.ValidationError, document: yaml.Node | None, path: Path) -> Problem:
    where = ".".join(map(str, error.instance_path))
    message, fix = error.message[:300], ""
    if "definitions" in error.schema_path:
        message, fix = "must be text", "Put it in quotes if it holds a colon or starts with a bracket."
    elif message.endswith('is not of type "array"'):
        message, fix = "must be a list", "Put each item on a line of its own, after a dash and a space."
    return Problem(f"{where}: {message}" if where else message, path, _line(document, error.instance_path), fix)


def _misspellings(fields: Json, document: yaml.Node | None, path: Path) -> Iterator[Problem]:
    known = _schema()["properties"]
    for key in fields:
        if key not in known and (fix := did_you_mean(key, known.keys() - fields.keys())):
            yield Problem(f"the key {key!r} is ignored", path, _line(document, [key]), fix, warning=True)
