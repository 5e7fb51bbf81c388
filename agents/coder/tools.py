import os

from _edit import save


# @meta confirm diff
# @meta path path
# @meta example {"path": "src/hello.py", "contents": "print('hello')\n"} => Made src/hello.py
def fs_create(path: str, contents: str) -> str:
    """Make a new file, and any folders that it needs. A file that exists is never replaced.

    Args:
        path: The file to make.
        contents: All that it is to hold.
    """
    if os.path.lexists(os.path.expanduser(path)):
        raise FileExistsError(f"{path} already exists. Read it, then change it with fs_patch.")
    save(path, contents)
    return f"Made {path}."
