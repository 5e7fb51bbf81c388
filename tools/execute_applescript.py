# @meta confirm
# @meta no-secrets
# @meta require-tools osascript

from _process import execute


def run(code: str) -> None:
    """Run AppleScript on this Mac, to use apps such as Reminders, Notes and Calendar, and return its result.

    Args:
        code: The script, such as `tell application "Reminders" to get the name of every list`.
    """
    execute("osascript", "-", script=code)
