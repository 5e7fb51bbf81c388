# @meta read-only
# @meta path path
# @meta example {"pattern": "*.nothing"} => No files

from _channel import allowed
from _globs import matcher
from _walk import files, folder, left_out, listing, under


def run(pattern: str, path: str = ".", include_ignored: bool = False, limit: int = 1000) -> str:
    """Find files by name, in a folder and all below it. Secrets, symlinks and .git are left out.

    Args:
        pattern: A glob, such as `*.py` or `*.{js,ts}` for names at any depth, or `src/**/test_*.py` for paths.
        path: The folder to look in.
        include_ignored: Whether to look at what .gitignore names too.
        limit: The most files to list.
    """
    root = folder(path)
    found = allowed(under(root, filter(matcher(pattern), files(root, ignored=include_ignored))), root)
    return listing(found, limit, f"No files match {pattern}.") + left_out(root, ignored=include_ignored)
