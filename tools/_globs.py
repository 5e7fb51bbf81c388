"""Globs as models write them, and as .gitignore files hold them. Both follow git's rules."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import groupby, islice

_ALTERNATIVES = 256
_LENGTH = 1000
_TOKEN = re.compile(r"\\(?P<escaped>.)|\[(?P<negated>[!^])?+(?P<members>.[^]]*)]|.", re.DOTALL)


def matcher(glob: str) -> Callable[[str], object]:
    """Whether a relative path fits a glob, which may have {alternatives}, or start with a ! for all the others."""
    if glob.startswith("!") and glob[1:2] != "!":
        fits = matcher(glob[1:])
        return lambda path: not fits(path)
    if re.fullmatch(r"\*\.\w+(?:, ?\*\.\w+)+", glob):  # `*.js, *.ts` is never meant as one name.
        glob = "{" + glob + "}"
    if glob.startswith(("/", "~/", "../")):
        raise ValueError(f"The pattern {glob!r} must be relative. Give the folder to look in as the path.")
    globs = list(islice(expand(glob[:_LENGTH]), _ALTERNATIVES + 1))
    if len(glob) > _LENGTH or len(globs) > _ALTERNATIVES:
        raise ValueError(f"The pattern is over the limit of {_LENGTH} characters or {_ALTERNATIVES} alternatives.")
    rooted = (re.sub(r"^\./", "/", each) + ("**" if each.endswith("/") else "") for each in globs)
    try:
        return re.compile("|".join(map(_regex, rooted)), re.DOTALL).fullmatch
    except re.error as error:
        raise ValueError(f"The pattern {glob!r} is not a glob: {error.msg}.") from None


def gitignore(text: str) -> Callable[[str], bool | None]:
    """Whether a .gitignore ignores a relative path, keeps it, or says nothing of it. A folder's path ends in a slash.

    Only the path itself is judged, as git does it: a walk never enters a folder that is ignored.
    """
    rules: list[tuple[str, bool]] = []
    for line in reversed(text.splitlines()):  # The last rule that fits decides.
        line = line.rstrip(" ") + (" " if line.rstrip(" ").endswith("\\") else "")
        if (glob := line.removeprefix("!").removesuffix("/")) and not line.startswith("#") and len(line) <= _LENGTH:
            with suppress(re.error):  # Git passes over such a line too.
                regex = re.compile(_regex(glob) + ("/" if line.endswith("/") else "/?"))
                rules.append((regex.pattern, not line.startswith("!")))
    fits = re.compile("|".join(f"({regex})" for regex, _ in rules), re.DOTALL).fullmatch
    return lambda path: rules[found.lastindex - 1][1] if (found := fits(path)) and found.lastindex else None


def expand(glob: str) -> Iterator[str]:
    """`*.{js,ts}` as `*.js` and `*.ts`."""
    pending = [glob]
    while pending:
        glob = pending.pop()
        if braces := re.search(r"\{([^{},]*,[^{}]*)\}", glob):
            choices = braces[1].split(",")[: _ALTERNATIVES + 1]
            pending += [glob[: braces.start()] + each.strip() + glob[braces.end() :] for each in reversed(choices)]
        else:
            yield glob


def _regex(glob: str) -> str:
    """A glob without a slash fits a name at any depth."""
    parts = glob.removeprefix("/").split("/") if "/" in glob else ["**", glob]
    *folders, name = [part for key, run in groupby(parts) for part in (["**"] if key == "**" else run)]
    above = "".join("(?:.*/)?" if part == "**" else f"{_name(part)}/" for part in folders)
    return above + (".*[^/]" if name == "**" else _name(name))


def _name(glob: str) -> str:
    pieces = [""]
    for token in _TOKEN.finditer(glob):
        if token[0] == "*":
            pieces.append("")
        elif token["members"]:
            members = "-".join(map(re.escape, token["members"].split("-")))
            pieces[-1] += f"(?!/)[{'^' if token['negated'] else ''}{re.sub('-+', '-', members)}]"
        else:
            pieces[-1] += "[^/]" if token[0] == "?" else re.escape(token["escaped"] or token[0])
    # Each piece between stars takes its first place and keeps it, so that many stars cost no backtracking.
    between = "".join(f"(?>[^/]*?{piece})" for piece in pieces[1:-1])
    return f"(?=[^/]){pieces[0]}{between}" + (f"[^/]*{pieces[-1]}" if pieces[1:] else "")
