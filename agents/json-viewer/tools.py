# @meta require-tools jq
# @meta no-secrets

import hashlib
import os
import re
import shutil
import sys
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen, run

from _files import write_atomic
from _shape import describe
from _text import readable, text_file

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
INSTRUCTIONS = """\
You help the user look at JSON data, by writing jq expressions. The data is theirs: you know its shape, not its values.
Show them what they ask for with print_json. Use query_json only if you must read values, or they have no terminal.
"""


# @meta terminal
# @meta timeout 0
def _instructions() -> str:
    path = os.environ.get("LLM_AGENT_VAR_FILE") or _ask()
    if not path:
        return f"{INSTRUCTIONS}\nAsk the user which file to look at, and learn its shape with describe_json."
    return f"{INSTRUCTIONS}\njson_file_path: {path}\n\nIts shape:\n{describe_json(path)}"


# @meta read-only
# @meta path json_file_path
def describe_json(json_file_path: str) -> str:
    """Give the keys and types of a JSON file, without its values.

    Args:
        json_file_path: The JSON file.
    """
    return describe(text_file(json_file_path))


# @meta read-only
# @meta terminal
# @meta path json_file_path
def print_json(json_file_path: str, jq_expr: str) -> str:
    """Show part of a JSON file on the user's terminal. You are not given it.

    Args:
        json_file_path: The JSON file.
        jq_expr: The jq expression that picks what to show.
    """
    if not sys.stdout.isatty():
        raise RuntimeError("The user has no terminal to show it on. Use query_json, and show them yourself.")
    if status := _jq(json_file_path, jq_expr):
        reason = "is not valid jq" if status == 3 else "does not fit the data"
        raise ValueError(f"The expression {reason}. The user was shown jq's message.")
    return "It was shown to the user."


# @meta confirm
# @meta read-only
# @meta path json_file_path
def query_json(json_file_path: str, jq_expr: str) -> None:
    """Read part of a JSON file yourself, once the user agrees to share it.

    Args:
        json_file_path: The JSON file.
        jq_expr: The jq expression that picks what to read.
    """
    if status := _jq(json_file_path, jq_expr):
        raise ValueError(f"jq ended with status {status}.")


def _jq(path: str, expression: str) -> int:
    """Print what jq gives, and its errors, which quote the data. Neither can move the terminal's cursor."""
    # The expression has no environment to read, and after `. |` it is no option and can import no file.
    argv = [shutil.which("jq") or "jq", "--raw-output", f". | {expression}"]
    with open(text_file(path), "rb") as data, Popen(argv, stdin=data, stdout=PIPE, stderr=STDOUT, env={}) as jq:
        for line in jq.stdout or ():
            print(CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", readable(line)), end="")
    return jq.returncode


def _ask() -> str:
    """The file that the person at the terminal names, or their command's saved output. Empty if nobody is there."""
    if not sys.stdin.isatty():
        return ""
    print("A JSON file, or a command that prints JSON: ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline().strip()
    if not answer or os.path.exists(os.path.expanduser(answer)):
        return answer
    done = run(answer, shell=True, stdout=PIPE)
    if done.returncode:
        raise ValueError(f"{answer!r} is no file, and as a command it ended with status {done.returncode}.")
    saved = Path(os.environ["LLM_AGENT_CACHE_DIR"], f"{hashlib.sha256(answer.encode()).hexdigest()[:12]}.json")
    write_atomic(saved, done.stdout)
    return str(saved)
