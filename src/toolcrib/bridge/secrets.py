"""Which of the things that a server is given may be secrets. Servers quote them in errors, and even in descriptions."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from urllib.parse import quote, unquote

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
    found = {*_in_variables([*server.env, *server.headers, *server.variables, *more]), *_in_words(server)}
    spellings = {form for s in found for form in (s, unquote(s), quote(s, "", errors="replace"), json.dumps(s)[1:-1])}
    secrets = sorted((text for text in spellings if len(text) >= _SHORTEST), key=len, reverse=True)

    def hide(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, _MARK)
        return text

    return hide


def _is_marked(name: str) -> bool:
    return is_secret_variable(name) or name.lower().endswith(("authorization", "auth"))


def _in_variables(variables: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Any value may be one, unless it is short, a plain word or a path, and its name says nothing."""
    for name, value in variables:
        if _is_marked(name) or not _INNOCENT.fullmatch(value):
            yield from (value, value.removeprefix("Bearer ").removeprefix("Basic "), *_inside(value))


def _in_words(server: Server) -> Iterator[str]:
    """Most arguments are names that an error should show, so only parts of them count."""
    words = server.argv[1:]
    yield from (value for option, value in pairwise(words) if option[:1] == "-" != value[:1] and _is_marked(option))
    for word in (*words, server.url):
        yield from _inside(word)
    for _, value in server.inherited:
        yield from _PASSWORD.findall(value)


def _inside(text: str) -> Iterator[str]:
    yield from _PASSWORD.findall(text)
    yield from (value for name, value in _NAMED.findall(text) if _is_marked(name))
    if not text.startswith(("/", ".", "@")):
        yield from _RANDOM.findall(text)
