"""Which of the things that a server is given may be secrets. Servers quote them in errors, and even in descriptions."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote, unquote

from toolcrib.bridge.config import FILE, read_entries
from toolcrib.bridge.server import Server
from toolcrib.system.secrets import is_secret_variable

Hide = Callable[[str], str]

_MARK = "«secret»"
_SHORTEST = 4
_PASSWORD = re.compile(r"://[^/:@\s]*+:([^/\s]+)@")
_NAMED = re.compile(r"(?<![\w-])([\w-]++)(?:=|: ?)(?:Bearer |Basic )?(?!//)([^\s&]+)")
_RANDOM = re.compile(r"(?<![\w+-])(?=[\w+-]*\d)(?=[\w+-]*[A-Za-z])[\w+-]{16,}")
_INNOCENT = re.compile(r".{0,7}|[A-Za-z]{0,12}|[/~.]\S*", re.DOTALL)


def hider(server: Server, more: Iterable[tuple[str, str]] = ()) -> Hide:
    """A function that blots out the server's secrets, and those among `more` variables."""
    proxies = (password for _, value in server.inherited for password in _PASSWORD.findall(value))
    variables = [*server.env, *server.headers, *server.variables, *more]
    secrets = _spellings({*_in_variables(variables), *_in_words(server.argv[1:], server.url), *proxies})

    def hide(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, _MARK)
        return text

    return hide


def written_in(root: Path) -> dict[str, str]:
    """The secrets that `mcp.json` itself holds, longest first, each with a name to stand in for it."""
    found: set[str] = set()
    for settings in (entry.settings for entry in read_entries(root)[0].values()):
        variables = [(name, str(value)) for key in ("env", "headers") for name, value in settings.get(key, {}).items()]
        words = [str(word) for word in settings.get("args", ())]
        found.update(_in_variables(variables), _in_words(words, settings.get("url", "")))
    return {secret: f"{FILE}:{n}" for n, secret in enumerate(_spellings(found), 1) if "${" not in unquote(secret)}


def _spellings(secrets: set[str]) -> list[str]:
    """As they may be quoted in a URL or in JSON, longest first."""
    forms = {form for s in secrets for form in (s, unquote(s), quote(s, "", errors="replace"), json.dumps(s)[1:-1])}
    return sorted((form for form in forms if len(form) >= _SHORTEST), key=lambda form: (-len(form), form))


def _is_marked(name: str) -> bool:
    return is_secret_variable(name) or name.lower().endswith(("authorization", "auth"))


def _in_variables(variables: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Any value may be one, unless it is short, a plain word or a path, and its name says nothing."""
    for name, value in variables:
        if _is_marked(name) or not _INNOCENT.fullmatch(value):
            yield from (value, value.removeprefix("Bearer ").removeprefix("Basic "), *_inside(value))


def _in_words(words: Sequence[str], url: str) -> Iterator[str]:
    """Most arguments are names that an error should show, so only parts of them count."""
    yield from (value for option, value in pairwise(words) if option[:1] == "-" != value[:1] and _is_marked(option))
    yield url.partition("?")[2]
    for word in (*words, url):
        yield from _inside(word)


def _inside(text: str) -> Iterator[str]:
    yield from _PASSWORD.findall(text)
    yield from (value for name, value in _NAMED.findall(text) if _is_marked(name))
    if not text.startswith(("/", ".", "@")):
        yield from _RANDOM.findall(text)
