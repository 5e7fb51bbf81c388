# @meta read-only
# @meta path path
# @meta example {"path": "."}

import os

from _channel import allowed
from _walk import folder, listing


def run(path: str = ".", limit: int = 1000) -> str:
    """List what a folder holds. Folders end in a slash. Secrets, .git and links that lead outside are left out.

    Args:
        path: The folder to list.
        limit: The most entries to list.
    """
    root = folder(path)
    names = allowed(sorted(os.listdir(root)), lambda name: os.path.join(root, name))
    lines = (f"{name}/" if os.path.isdir(root / name) else name for name in names)
    return listing(lines, limit, f"There is nothing to list in {path}.")
