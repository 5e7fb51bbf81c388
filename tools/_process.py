"""Running a program on a model's behalf."""

import os
import subprocess
import sys

# With these, a tool that the program itself calls would write over this call's result.
_OURS = ("LLM_OUTPUT", "TOOLCRIB_CHANNEL")


def execute(*argv: str, script: str = "") -> None:
    """Run a program with a script as its input, which has no limit on length as an argument has.

    Its stdout and stderr both go to our stdout, in the order written. So they are seen live, take no memory here, and
    become the result, even of a call that fails or runs out of time.
    """
    env = {name: value for name, value in os.environ.items() if name not in _OURS} | {"NO_COLOR": "1"}
    try:
        status = subprocess.run(argv, input=script.encode(), stdout=sys.stdout, stderr=sys.stdout, env=env).returncode
    except FileNotFoundError:
        raise RuntimeError(f"{argv[0]} is not installed.") from None
    if status:
        raise RuntimeError(f"Exit status {status}." if status > 0 else f"Killed by signal {-status}.")


def execute_python(code: str) -> None:
    """Prefer the Python on the user's PATH to ours: it has the packages that their code imports."""
    from shutil import which

    driver = os.path.join(os.path.dirname(__file__), "_evaluate.py")
    execute(which("python3") or sys.executable, "-u", "-X", "utf8", driver, script=code)
