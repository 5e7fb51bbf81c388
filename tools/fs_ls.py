# @meta read-only
# @meta path path
# @meta example {"path": "."}

import os

from _channel import refused
from _walk import folder, listing, needing_approval, under


def run(path: str = ".", limit: int = 1000) -> str:
    """List what a folder holds. Folders end in a slash. Secrets, .git and links that lead outside are left out.

    Args:
        path: The folder to list.
        limit: The most entries to list.
    """
    root = folder(path)
    names = [f"{name}/" if os.path.isdir(root / name) else name for name in sorted(os.listdir(root)) if name != ".git"]
    barred = refused(under(root, names), root)
    lines = (name for name, full in zip(names, under(root, names), strict=True) if full not in barred)
    return listing(lines, limit, f"There is nothing to list in {path}.") + needing_approval(sorted(barred))
