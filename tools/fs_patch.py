# @meta confirm diff
# @meta path path
# @meta example {"path": "hello.py", "contents": "@@ -0,0 +1 @@\n+print('hello')\n"} => 1 line added

from _patch import patch


def run(path: str, contents: str) -> str:
    """Change parts of a text file. Either all of the patch is applied, or none of it.

    Give one or more blocks like this, each with enough old lines to fit only one place in the file as it is now:
    <<<<<<< SEARCH
    old lines
    =======
    new lines
    >>>>>>> REPLACE
    A unified diff works too, with or without line numbers.

    Args:
        path: The file to change.
        contents: The blocks, or the unified diff.
    """
    try:
        return f"Patched {path}: {patch(path, contents)}."
    except ValueError as error:
        raise ValueError(f"Nothing was changed. {error}") from None
