# @meta confirm
# @meta no-secrets
# @meta require-tools node
# @meta example {"code": "const n = await Promise.resolve(1234); n + 4311"} => 5545

from typing import Literal

from _javascript import prepare
from _process import execute


def run(code: str, input_type: Literal["commonjs", "module"] | None = None) -> None:
    """Run JavaScript in Node.js in the working folder, and return what it prints and the value of its last expression.

    Args:
        code: A whole program: nothing is kept from one call to the next.
        input_type: How to read it. By default it is an ES module if it has `import`, `export` or a top-level `await`.
    """
    script, kind = prepare(code, input_type)
    execute("node", f"--input-type={kind}", "-", script=script)
