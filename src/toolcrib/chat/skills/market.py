"""Marketplaces, and installing from them. Nothing of a skill is run here."""

import os
import shutil
from collections.abc import Collection
from contextlib import AbstractContextManager, suppress
from pathlib import Path, PurePosixPath

from toolcrib.chat.skills import finding, levels, signatures
from toolcrib.chat.skills.finding import Skill, installed_dir
from toolcrib.chat.skills.header import FILE, check_text, read_header
from toolcrib.chat.skills.index import INDEX, Index, index_of
from toolcrib.spec import CribError, Json, Problem
from toolcrib.spec.problem import did_you_mean
from toolcrib.system import snapshots, store, trees
from toolcrib.system.home import Env, home_dir
from toolcrib.system.snapshots import Snapshot
from toolcrib.system.trees import Tree

_PINS = ".pins.json"


def follow(url: str, env: Env, *, trust: bool = False) -> Index:
    """Fetch a marketplace's index, and remember it. One that is trusted stays so."""
    with snapshots.fetched(url, env=env) as snapshot:
        if (index := index_of(snapshot)) is None:
            fix = f"Its skills can still be installed, with {_from('NAME')}."
            raise CribError(Problem(f"{snapshot.url} is no marketplace: it has no {INDEX}", fix=fix))
    _remember(snapshot.url, index, env, trust)
    return index


def forget(url: str, env: Env, *, only_trust: bool = False) -> None:
    with levels.choosing(env) as chosen:
        if (url := snapshots.address(url)) not in chosen.get("markets", {}):
            raise CribError(f"{url} is not among your marketplaces; `toolcrib skills market` lists them")
        if only_trust:
            chosen["markets"][url]["trusted"] = False
        else:
            del chosen["markets"][url]


def refresh(env: Env) -> list[Problem]:
    """Fetch every index again. One that cannot be reached stays as it was."""
    problems: list[Problem] = []
    for url in levels.choices(env).markets:
        try:
            follow(url, env)
        except CribError as error:
            problems += (problem._replace(warning=True) for problem in error.problems)
    return problems


def pins(env: Env) -> dict[str, Json]:
    """The `url`, `commit` and `hash` of each installed skill."""
    return dict(store.load(installed_dir(env) / _PINS).get("skills", {}))


def install(
    name: str,
    env: Env = os.environ,
    url: str = "",
    *,
    ref: str = "",
    update: bool = False,
    reserved: Collection[str] = (),
) -> Skill:
    """From a repository, or else from the one marketplace that lists it. `update` replaces an installed one."""
    finding.check_name(name)
    _refuse_taken(name, env, update, reserved)
    url = url or (update and pins(env).get(name, {}).get("url")) or _market_with(name, env)
    with snapshots.fetched(url, ref, env) as snapshot:
        index = index_of(snapshot)
        tree = snapshot.folder(_place(name, snapshot, index))
    if index is not None and not ref and snapshot.url in levels.choices(env).markets:
        _remember(snapshot.url, index, env)
    _check(name, tree, index, env)
    folder = installed_dir(env) / name
    with _pinning(env) as stored:
        pinned = stored.setdefault("skills", {})
        if folder.exists() and _hash_on_disk(folder) != pinned.get(name, {}).get("hash"):
            fix = f"To keep your changes, move it to {finding.own_dir(env)}. To drop them, remove it first."
            raise CribError(Problem("has been changed since it was installed", folder, fix=fix))
        trees.replace_folder(folder, tree)
        pinned[name] = {"url": snapshot.url, "commit": snapshot.commit, "hash": signatures.hash_of(name, tree)}
    return finding.load(folder, "installed", env)[0]


def remove(name: str, env: Env) -> None:
    finding.check_name(name)
    with _pinning(env) as stored:
        if not (folder := installed_dir(env) / name).is_dir():
            fix = did_you_mean(name, stored.get("skills", ())) or "Only what `skills install` put there is removed."
            raise CribError(Problem(f"no skill named {name} is installed", fix=fix))
        shutil.rmtree(folder)
        stored.get("skills", {}).pop(name, None)


def _pinning(env: Env) -> AbstractContextManager[Json]:
    return store.editing(installed_dir(env) / _PINS)


def _remember(url: str, index: Index, env: Env, trust: bool = False) -> None:
    with levels.choosing(env) as chosen:
        markets = chosen.setdefault("markets", {})
        markets[url] = {"trusted": trust or markets.get(url, {}).get("trusted", False), "skills": index}


def _refuse_taken(name: str, env: Env, update: bool, reserved: Collection[str]) -> None:
    if name.lower() in reserved:
        raise CribError(f"{name} cannot be installed: /{name.lower()} is a command")
    # The home folder is no project, so this finds only the skills that would come first.
    for other in finding.find(home_dir(env), env)[0].values():
        is_earlier_version = other.folder == installed_dir(env) / name
        if other.name.lower() == name.lower() and not (update and is_earlier_version):
            fix = f"Replace it with `toolcrib skills install {name} --update`." if is_earlier_version else ""
            raise CribError(Problem("already has that name", other.folder, fix=fix))


def _market_with(name: str, env: Env) -> str:
    def listing() -> list[str]:
        return [url for url, market in levels.choices(env).markets.items() if name in market["skills"]]

    problems = [] if listing() else refresh(env)
    if len(urls := listing()) > 1:
        raise CribError(Problem(f"{name} is listed by {' and '.join(urls)}", fix=f"Choose one: {_from(name)}."))
    if not urls:
        names = (other for market in levels.choices(env).markets.values() for other in market["skills"])
        fix = did_you_mean(name, names) or f"Add one with `toolcrib skills market URL`, or run {_from(name)}."
        raise CribError(*problems, Problem(f"no marketplace of yours lists {name}", fix=fix))
    return urls[0]


def _from(name: str) -> str:
    return f"`toolcrib skills install {name} --from URL`"


def _place(name: str, snapshot: Snapshot, index: Index | None) -> str:
    """A skill's folder in a repository, with its last slash. Without an index, that is any folder of its name."""
    folders = sorted((path.removesuffix(FILE) for path in snapshot.entries if os.path.basename(path) == FILE), key=len)
    if index is not None:
        places = {other: f"skills/{other}/" for other in index}
    else:
        places = {PurePosixPath(folder).name or _name_at_the_top(snapshot): folder for folder in reversed(folders)}
    if name not in places:
        fix = did_you_mean(name, places) or f"It has: {', '.join(sorted(places)[:50]) or 'none'}."
        raise CribError(Problem(f"{snapshot.url} has no skill named {name}", fix=fix))
    if places[name] not in folders:
        raise CribError(f"{snapshot.url} lists {name}, but has no {places[name]}{FILE}")
    return places[name]


def _name_at_the_top(snapshot: Snapshot) -> str:
    """That of a repository that is one skill."""
    with suppress(CribError):
        if name := read_header(snapshot.read([FILE])[FILE].data, Path(FILE)).name:
            return name
    return PurePosixPath(snapshot.url).name.removesuffix(".git")


def _check(name: str, tree: Tree, index: Index | None, env: Env) -> None:
    if index is not None and index[name]["hash"] != signatures.hash_of(name, tree):
        raise CribError(f"{name} was not installed: its files are not those that the index lists")
    if (verdict := levels.judge(name, tree, levels.choices(env), env)).is_tampered:
        raise CribError(f"{name} was not installed: {verdict.note}")
    check_text(tree[FILE].data, Path(name, FILE))


def _hash_on_disk(folder: Path) -> str:
    return signatures.hash_of(folder.name, trees.read_folder(folder))
