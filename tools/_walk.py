"""Walking a folder as git sees it: in order, without what .gitignore names, and without following links."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from _channel import refused
from _text import existing

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

Rules = Sequence[tuple[int, "GitIgnoreSpec"]]
"""The .gitignore files in force, innermost first, each with the length of its folder's path."""

_ALTERNATIVES = 256


def folder(name: str) -> Path:
    path = existing(name)
    if not path.is_dir():
        raise NotADirectoryError(f"{name} is not a folder.")
    if refused([str(path)]):  # Each of its files would be, and the answer would pass for "there are none".
        raise PermissionError(f"This call may not look into {path.absolute()}. Give the path of another folder.")
    return path


def repository(path: Path) -> Path | None:
    real = path.resolve()
    return next((above for above in [real, *real.parents] if os.path.exists(above / ".git")), None)


def files(root: Path, *, ignored: bool = False) -> Iterator[str]:
    """The regular files under a folder, relative to it. With `ignored`, those that git ignores too."""
    real = root.resolve()
    top = len(os.path.join(real, ""))

    def visit(path: str, rules: Rules) -> Iterator[str]:
        try:
            entries = sorted(os.scandir(path), key=lambda entry: entry.name)
        except OSError:  # One unreadable folder does not end a search.
            return
        names = {entry.name for entry in entries}
        rules = [] if ".git" in names else rules
        rules = [*_rules(path), *rules] if ".gitignore" in names and not ignored else rules
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if entry.name != ".git" and not _ignores(rules, f"{entry.path}/"):
                    yield from visit(entry.path, rules)
            elif entry.is_file(follow_symlinks=False) and entry.name != ".git" and not _ignores(rules, entry.path):
                yield entry.path[top:]

    outermost = None if ignored else repository(real)
    above = [path for path in real.parents if outermost and path.is_relative_to(outermost)]
    return visit(str(real), [rule for path in above for rule in _rules(str(path))])


def matcher(glob: str) -> Callable[[str], object]:
    """Whether a relative path fits a glob. One without a slash fits a file's name at any depth."""
    from fnmatch import translate

    def fits(parts: Sequence[re.Pattern[str] | None], names: list[str]) -> bool:
        reached = {0}
        for part in parts:
            if part is None:
                reached = set(range(min(reached), len(names) + 1))
            elif not (reached := {at + 1 for at in reached if at < len(names) and part.match(names[at])}):
                return False
        return len(names) in reached

    if glob.startswith(("/", "~/", "../")):
        raise ValueError(f"The pattern {glob!r} must be relative. Give the folder to look in as the path.")
    globs = list(islice(_expand(glob), _ALTERNATIVES + 1))
    if len(globs) > _ALTERNATIVES:
        raise ValueError(f"The pattern has more than {_ALTERNATIVES} alternatives.")
    if "/" not in glob:
        by_name = re.compile("|".join(map(translate, globs))).match
        return lambda path: by_name(path, path.rfind("/") + 1)
    split = [re.sub("/$", "/**", each).removeprefix("./").split("/") for each in globs]
    options = [[None if part == "**" else re.compile(translate(part)) for part in parts] for parts in split]
    return lambda path: any(fits(parts, path.split("/")) for parts in options)


def under(root: Path, names: Iterable[str]) -> Iterator[str]:
    """Paths as the other tools take them."""
    prefix = "" if root == Path() else os.path.join(root, "")
    return (prefix + name for name in names)


def listing(lines: Iterable[str], limit: int, nothing: str) -> str:
    found = list(islice(lines, max(limit, 1) + 1))
    if len(found) > max(limit, 1):
        found[-1] = f"[There are more than these {len(found) - 1:,}. Narrow the search, or raise the limit.]"
    return printable("\n".join(found)) or nothing


def printable(text: str) -> str:
    """A file's name may have bytes that are not UTF-8, which no result can carry."""
    return os.fsencode(text).decode(errors="backslashreplace")


def _expand(glob: str) -> Iterator[str]:
    """`*.{js,ts}` as `*.js` and `*.ts`."""
    pending = [glob]
    while pending:
        glob = pending.pop()
        if braces := re.search(r"\{([^{},]*,[^{}]*)\}", glob):
            pending += [glob[: braces.start()] + each + glob[braces.end() :] for each in braces[1].split(",")]
        else:
            yield glob


def _rules(path: str) -> Rules:
    file = Path(path, ".gitignore")
    if not file.is_file() or not os.access(file, os.R_OK):
        return []
    from pathspec import GitIgnoreSpec

    lines = file.read_text("utf-8-sig", "surrogateescape").splitlines()
    return [(len(os.path.join(path, "")), GitIgnoreSpec.from_lines(filter(_is_valid, lines)))]


def _is_valid(line: str) -> bool:
    """Git passes over a line that it cannot read, where the library would refuse the file."""
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def _ignores(rules: Rules, path: str) -> bool:
    for start, spec in rules:
        if (verdict := spec.check_file(path[start:]).include) is not None:
            return verdict
    return False
