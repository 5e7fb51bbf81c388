"""How far a skill is trusted. That follows from where it lies and who vouches for its files, never from its words."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, NamedTuple

from toolcrib.chat.skills import signatures
from toolcrib.spec import CribError, Json
from toolcrib.system import store
from toolcrib.system.home import Env, config_dir
from toolcrib.system.trees import Tree

Level = Literal["local", "signed", "verified", "community"]


class Verdict(NamedTuple):
    level: Level
    note: str = ""
    """Why."""
    is_tampered: bool = False


class Choices(NamedTuple):
    """Whom the user has chosen. It lives in their configuration, which no tool may write."""

    keys: dict[str, str]
    """Each trusted key's comment, by its fingerprint."""
    markets: dict[str, Json]
    """By URL: `trusted`, and the `skills` of its index when it was last fetched."""

    def hashes(self, name: str) -> dict[str, str]:
        """What the trusted indexes list under a name, and the URL of each."""
        listing = ((url, market["skills"].get(name)) for url, market in self.markets.items() if market["trusted"])
        return {entry["hash"]: url for url, entry in listing if entry}


def choices(env: Env) -> Choices:
    stored = store.load(_path(env))
    return Choices(stored.get("keys", {}), stored.get("markets", {}))


def choosing(env: Env) -> AbstractContextManager[Json]:
    return store.editing(_path(env))


def trust_keys(keys: Mapping[str, str], env: Env) -> None:
    with choosing(env) as chosen:
        chosen.setdefault("keys", {}).update(keys)


def distrust_keys(fingerprints: Iterable[str], env: Env) -> None:
    with choosing(env) as chosen:
        if not (known := chosen.get("keys", {}).keys() & set(fingerprints)):
            raise CribError("that key is not among those that you trust; `toolcrib skills trust` lists them")
        for fingerprint in known:
            del chosen["keys"][fingerprint]


def judge(name: str, tree: Tree, chosen: Choices, env: Env) -> Verdict:
    """The level of a skill that is not the user's own."""
    by_key = _by_signature(name, tree, chosen, env) if signatures.SIGNATURE in tree else Verdict("community")
    if by_key.level == "signed" or not (hashes := chosen.hashes(name)):
        return by_key
    if url := hashes.get(signatures.hash_of(name, tree)):
        return Verdict("verified", f"listed by {url}")
    return by_key if by_key.note else Verdict("community", "its files are not those that a trusted index lists")


def _by_signature(name: str, tree: Tree, chosen: Choices, env: Env) -> Verdict:
    try:
        key = signatures.signer(name, tree, env)
    except CribError as error:
        return Verdict("community", f"its signature was not checked: {error.problems[0].message}")
    if key is None:
        return Verdict("community", "its files have changed since it was signed", is_tampered=True)
    if key not in chosen.keys:
        return Verdict("community", f"signed by {key}, which you do not trust")
    return Verdict("signed", f"signed by {chosen.keys[key]} {key}")


def _path(env: Env) -> Path:
    return config_dir(env) / "skills.json"
