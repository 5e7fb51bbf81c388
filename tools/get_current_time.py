# @meta read-only
# @meta example {} => UTC
from datetime import datetime


def run() -> str:
    """Get the current weekday, date and time on the user's machine."""
    return datetime.now().astimezone().strftime("%A %Y-%m-%d %H:%M:%S %Z (UTC%z)")
