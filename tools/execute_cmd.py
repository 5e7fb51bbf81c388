# @meta confirm
# @meta no-secrets
# @meta require-tools cmd.exe

from _process import execute


def run(command: str) -> None:
    """Run commands in the Windows command prompt, from WSL, and return their output.

    Args:
        command: The commands, one on each line, as they would be typed at the prompt.
    """
    # As input, the text arrives whole. As an argument, WSL would put a backslash before each quote.
    lines = ["chcp 65001 >nul", *command.splitlines(), "exit %errorlevel%"]
    execute("cmd.exe", "/d", "/q", "/k", "echo off", script="".join(f"{line}\r\n" for line in lines))
