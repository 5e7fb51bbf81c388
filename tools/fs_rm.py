# @meta confirm diff
# @meta path path
# @meta timeout 0

from _remove import remove
from _text import counted, existing


def run(path: str) -> str:
    """Remove a file, or a folder with all that it holds. For a symlink, only the link is removed.

    Args:
        path: The file or folder to remove.
    """
    return f"Removed {path} ({counted(remove(existing(path)), 'file')})."
