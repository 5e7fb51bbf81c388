"""Tools as an OpenAPI 3.1 document, whose schemas are JSON Schema as it stands.

It has the tools and nothing else, since a client offers every operation in it to its model. For the same reason,
its operations are those that cap their results.
"""

from collections.abc import Iterable

from toolcrib import __version__
from toolcrib.spec import Json, Tool, object_schema
from toolcrib.spec.dialects.references import inlined

FOR_MODEL = "/for-model"

# A tool that fails is no fault of the server's, and a client must not repeat the call as it might after a 5xx.
STATUSES = {"invalid": 422, "refused": 403, "failed": 424, "timeout": 424, "cancelled": 424}

_TEXT = {"type": "string"}
_SUCCESS = object_schema({"result": {}}, ["result"])
_FAILURE = object_schema({"error": _TEXT, "output": _TEXT, "outcome": {"enum": list(STATUSES)}}, ["error"])
_RESPONSES = {
    "200": "The tool's result: the value that it returned, or its text. A long one is cut to its head and tail.",
    "401": "The token is missing or wrong.",
    "403": "The call needs a person's approval, and there is nobody to ask.",
    "404": "The tool is no longer switched on.",
    "422": "The arguments do not fit the tool's schema.",
    "424": "The tool failed, or ran out of time.",
}


def document(title: str, base: str, tools: Iterable[Tool]) -> Json:
    responses = {
        status: {"description": meaning, "content": _content(_SUCCESS if status == "200" else _FAILURE)}
        for status, meaning in _RESPONSES.items()
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": title, "version": __version__},
        "servers": [{"url": base}],
        "security": [{"token": []}],
        "paths": {f"{FOR_MODEL}/{tool.name}": {"post": _operation(tool)} for tool in tools},
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}, "responses": responses},
    }


def _operation(tool: Tool) -> Json:
    schema = inlined(tool.parameters)
    return {
        "operationId": tool.name,
        "summary": tool.description.partition("\n")[0],
        "description": tool.description,
        "requestBody": {"required": bool(schema.get("required")), "content": _content(schema)},
        "responses": {status: {"$ref": f"#/components/responses/{status}"} for status in _RESPONSES},
    }


def _content(schema: Json) -> Json:
    return {"application/json": {"schema": schema}}
