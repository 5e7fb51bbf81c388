# @meta confirm
# @meta no-secrets
# @meta example {"code": "n = 1234\nn + 4311"} => 5545

from _process import execute_python


def run(code: str) -> None:
    """Run Python code in the working folder, and return what it prints and the value of its last expression.

    Args:
        code: A whole program: nothing is kept from one call to the next.
    """
    execute_python(code)
