"""Choosing the files of a folder that a search reads. No line is read out before its file is judged."""

import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

from _channel import allowed
from _globs import matcher
from _grep import Query, in_files, report
from _walk import files, folder, keeper, left_out, repository, under


def search_folder(query: Query, path: str, glob: str | None, *, ignored: bool) -> str:
    root, fits = folder(path), matcher(glob) if glob else bool
    matching = _ripgrep_files(query, root, glob, ignored)
    names = files(root, ignored=ignored) if matching is None else matching
    found = in_files(query, allowed(under(root, filter(fits, names)), root))
    return report(query, found, numbers=True) + left_out(root, ignored=ignored)


def _ripgrep_files(query: Query, root: Path, glob: str | None, ignored: bool) -> Iterable[str] | None:
    """The files that match, found in parallel and then put in order. None if ripgrep cannot tell."""
    options = ["--files-with-matches", "--null", "--hidden", "--glob=!.git", "--no-ignore-messages"]
    options += ["--no-ignore"] if ignored else ["--no-ignore-dot", "--no-ignore-global", "--no-ignore-exclude"]
    options += [] if repository(root) else ["--no-require-git", "--no-ignore-parent"]
    if glob and re.fullmatch(r"\*\.\w+", glob):  # As a --glob, it would override .gitignore.
        options += [f"--type-add=wanted:{glob}", "--type=wanted"]
    if not (ripgrep := query.ripgrep(*options, cwd=root, stderr=subprocess.PIPE)):
        return None
    found, complaint = ripgrep.communicate()
    if ripgrep.returncode not in (0, 1) and (complaint or ripgrep.returncode != 2):  # Or a file could not be read.
        return None
    names = sorted(os.fsdecode(found).split("\0")[:-1], key=lambda name: name.replace("/", "\0"))
    return names if ignored else filter(keeper(root), names)  # ripgrep misses some rules, such as one after a BOM.
