# @meta confirm diff
# @meta path path
# @meta example {"path": "shopping.md", "contents": "- eggs"} => Added to shopping.md

from pathlib import Path

from _edit import append
from _text import text_file


def run(path: str, contents: str) -> str:
    """Add lines to the end of a text file, which is made if it does not exist.

    Args:
        path: The file to add to.
        contents: The lines to add. They always start on a line of their own.
    """
    file = Path(path).expanduser()
    append(text_file(path) if file.exists() else file, contents)
    return f"Added to {path}."
