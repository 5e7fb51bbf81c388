"""Run the Python code on stdin as a program, then print its last expression's value, as a notebook does.

This runs in the user's own Python, which may be older than ours.
"""

import ast
import linecache
import sys
import traceback
import types

NAME = "<code>"


def main() -> None:
    source = sys.stdin.buffer.read().decode()
    linecache.cache[NAME] = (len(source), None, source.splitlines(keepends=True), NAME)
    module = sys.modules["__main__"] = types.ModuleType("__main__")  # Where pickle and dataclasses look for names.
    sys.path[0], sys.argv[:] = "", [NAME]
    try:
        tree = ast.parse(source, NAME)
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, NAME, "exec"), vars(module))
        if isinstance(last, ast.Expr):
            value = eval(compile(ast.Expression(last.value), NAME, "eval"), vars(module))
            if value is not None:
                print(value)
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != NAME:
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        sys.exit(1)


if __name__ == "__main__":
    main()
