"""A tool: one function that a model can call."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from toolcrib.spec.problem import CribError, Problem, did_you_mean

Json = dict[str, Any]
JSON_TYPES: dict[type, str] = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    list: "array",
    dict: "object",
    type(None): "null",
}


class Variable(NamedTuple):
    """An environment variable that a script declares with `@env`."""

    name: str
    description: str = ""
    required: bool = False
    default: str | None = None
    choices: tuple[str, ...] = ()


class Example(NamedTuple):
    arguments: Json
    expected: str


class Meta(NamedTuple):
    """What a script says about itself in `@env` and `@meta` tags."""

    env: tuple[Variable, ...] = ()
    programs: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    examples: tuple[Example, ...] = ()
    timeout: float | None = None
    confirm: bool = False
    diff: bool = False
    read_only: bool = False
    terminal: bool = False
    no_secrets: bool = False


class Tool(NamedTuple):
    name: str
    description: str
    schema: Json
    """What is enforced: a JSON Schema of an object, with no `$ref` when it comes from a script."""
    meta: Meta
    language: str
    """A key of `languages.LANGUAGES`, or of `runtime.services.SERVICES` for a tool that is no script."""
    source: Path
    line: int = 1
    function: str = "run"
    details: Mapping[str, Any] = {}
    """Whatever its language needs to launch or check it, as JSON values."""
    bound: Mapping[str, Any] = {}
    agent: str = ""
    """The agent that it is called through, if any."""
    digests: Mapping[str, str] = {}
    """Each file that it was read from, and what that file held."""

    @property
    def label(self) -> str:
        """Its name in `toolcrib run`, trust patterns and the log."""
        return f"{self.agent}:{self.name}" if self.agent else self.name

    @property
    def parameters(self) -> Json:
        """The schema that a caller sees: bound parameters are left out."""
        if not self.bound:
            return self.schema
        return {
            **self.schema,
            "properties": {k: v for k, v in self.schema.get("properties", {}).items() if k not in self.bound},
            "required": [name for name in self.schema.get("required", []) if name not in self.bound],
        }

    def bind(self, values: Mapping[str, Any], *, name: str = "", description: str = "") -> "Tool":
        """This tool with some parameters fixed and hidden, and perhaps under another name."""
        from toolcrib.spec.arguments import conform

        known = self.parameters.get("properties", {})
        for key in values:
            if key not in known:
                fix = did_you_mean(key, known) or f"It has: {', '.join(known) or 'none'}."
                raise CribError(Problem(f"{self.name} has no parameter {key!r} to bind", fix=fix))
        return self._replace(
            name=name or self.name,
            description=description or self.description,
            bound={**self.bound, **(conform(dict(values), {**self.schema, "required": []}) if values else {})},
        )


def object_schema(properties: Json, required: Iterable[str], *, closed: bool = True) -> Json:
    schema: Json = {"type": "object", "properties": properties, "required": list(required)}
    return {**schema, "additionalProperties": False} if closed else schema
