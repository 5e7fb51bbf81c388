# @meta confirm
# @meta no-secrets
# @meta timeout 600

import ast
import json
import os
import sys
import threading
from typing import Any


class Context:
    """The conversation, reached over the call's channel."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    def exec(self, tool: str, arguments: dict[str, Any] | None = None, /, **more: Any) -> str:
        return self._ask(op="call", tool=tool, arguments={**(arguments or {}), **more})

    def file2run(self, user: str, system: str = "", model: str = "", **variables: Any) -> str:
        return self._ask(op="model", user=user, system=system, model=model, variables=variables)

    def _ask(self, **request: Any) -> str:
        if not (channel := os.environ.get("TOOLCRIB_CHANNEL")):
            raise RuntimeError("ctx cannot be reached from a container")
        with self._lock:
            with open(int(channel), "w", encoding="utf-8", closefd=False) as outgoing:
                print(json.dumps(request), file=outgoing)
            with open(int(channel), "rb", closefd=False) as incoming:
                reply = json.loads(incoming.readline())
        if "error" in reply or not reply.get("ok", True):
            raise RuntimeError(reply.get("error") or reply["text"])
        return str(reply["text"])


def run(text: str) -> None:
    """Run Python that can call this conversation's tools, and a model, in loops and conditions.

    `ctx.exec("tool", {"parameter": value})` returns a tool's result as text, and raises if the tool fails.
    `ctx.file2run(user="...", system="...")` returns a model's reply, which has no tools and sees nothing else.
    You get back what the code prints, and the value of its last expression.

    Args:
        text: The code.
    """
    sys.path.insert(0, "")
    module, names = ast.parse(text, "<code>"), {"ctx": Context(), "__name__": "__main__"}
    last = module.body.pop() if module.body and isinstance(module.body[-1], ast.Expr) else None
    exec(compile(module, "<code>", "exec"), names)
    if isinstance(last, ast.Expr):
        value = eval(compile(ast.Expression(last.value), "<code>", "eval"), names)
        if value is not None:
            print(value)
