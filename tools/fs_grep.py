# @meta read-only
# @meta path path
# @meta example {"pattern": "^b", "text": "apple\nbanana"} => banana

from _grep import in_files, in_text, query, report
from _text import existing, text_file


def run(
    pattern: str,
    path: str = ".",
    glob: str | None = None,
    text: str | None = None,
    literal: bool = False,
    ignore_case: bool = False,
    include_ignored: bool = False,
    context: int = 0,
    limit: int = 200,
) -> str:
    """Find the lines that match a regular expression, as `path:number:line`.

    In a folder, binary files, secrets, symlinks, .git and what .gitignore names are left out.

    Args:
        pattern: A regular expression in Python's syntax, which must match within one line.
        path: The file to search, or the folder to search with all below it.
        glob: Search only files that fit this, such as `*.py` or `src/**/*.{js,ts}`.
        text: Text to search instead of any file. Its lines are given bare.
        literal: Whether the pattern is plain text.
        ignore_case: Whether capitals and small letters match each other.
        include_ignored: Whether to search what .gitignore names too.
        context: How many lines to show before and after each match.
        limit: The most matches to give.
    """
    wanted = query(pattern, literal=literal, ignore_case=ignore_case, context=context, limit=limit)
    if text is not None and path == ".":
        return report(wanted, in_text(wanted, text), numbers=False)
    if text:
        raise ValueError("Give either a path or a text to search, not both.")
    if not existing(path).is_dir():
        lines = in_files(wanted, [str(text_file(path))])
        return report(wanted, (line._replace(path="") for line in lines), numbers=True)

    from _grep_folder import search_folder  # A search of one file does not wait for this to load.

    return search_folder(wanted, path, glob, ignored=include_ignored)
