# @meta confirm
# @meta no-secrets
# @meta require-tools bash
# @meta example {"command": "echo $((6 * 7))"} => 42

import re

from _process import execute


def run(command: str, host: str | None = None) -> None:
    """Run a Bash command in the working folder, and return its stdout and stderr.

    An exit status other than 0 is reported as an error, with the output. Each call has a new shell, and no input.

    Args:
        command: The command, which may have several lines.
        host: A machine to run it on through ssh instead: `name`, `user@name` or `ssh://user@name:port`.
    """
    if not host:
        execute("bash", "-c", 'eval "$(cat)"', script=command)
    elif re.fullmatch(r"[\w.:/@%\[\]-]+", host) and not re.search(r"(^|[@/])-", host):
        execute("ssh", "-T", "--", host, command)
    else:
        raise ValueError(f"{host!r} is not a host. Write name, user@name or ssh://user@name:port.")
