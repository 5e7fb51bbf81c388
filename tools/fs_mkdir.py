# @meta confirm
# @meta path path
# @meta example {"path": "src/app"} => src/app

from pathlib import Path


def run(path: str) -> str:
    """Make a folder, and any folders above it that are missing.

    Args:
        path: The folder to make.
    """
    folder = Path(path).expanduser()
    if folder.is_dir():
        return f"{path} is already there."
    folder.mkdir(parents=True, exist_ok=True)
    return f"Made {path}."
