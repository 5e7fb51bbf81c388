"""OpenAI's two APIs, and the servers that imitate them."""

from toolcrib.spec.tool import Json, Tool


def chat(tool: Tool) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def responses(tool: Tool) -> Json:
    # Left to itself, the Responses API makes the schema strict, and so every parameter required.
    return {"type": "function", **chat(tool)["function"], "strict": False}
