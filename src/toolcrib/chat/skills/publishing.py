"""An author's side: signing a skill, and putting it in a marketplace."""

import os
from collections.abc import Callable
from pathlib import Path

from toolcrib.chat.skills import finding, index, signatures
from toolcrib.chat.skills.header import FILE, check_text, read_header
from toolcrib.chat.skills.index import INDEX, Index
from toolcrib.chat.skills.signatures import SIGNATURE
from toolcrib.spec import CribError, Problem
from toolcrib.system import snapshots, trees
from toolcrib.system.files import read_bytes, write_atomic
from toolcrib.system.home import Env, home_dir
from toolcrib.system.secrets import is_secret
from toolcrib.system.trees import File, Tree

_USUAL_KEYS = ("id_ed25519", "id_ecdsa", "id_rsa")


def usual_key(env: Env) -> Path:
    if key := next(filter(Path.exists, (home_dir(env) / ".ssh" / name for name in _USUAL_KEYS)), None):
        return key
    raise CribError(Problem("there is no ssh key in ~/.ssh", fix="Give --key, or make one: `ssh-keygen -t ed25519`."))


def sign(folder: Path, key: Path, env: Env) -> Tree:
    tree = _shareable(folder)
    write_atomic(folder / SIGNATURE, signatures.sign(folder.name, tree, key, env))
    return {path: file for path, file in tree.items() if path != SIGNATURE}


def is_work_tree(place: str) -> bool:
    return os.path.isdir(place) and not (os.path.isfile(f"{place}/HEAD") and os.path.isdir(f"{place}/objects"))


def publish_into(folder: Path, market: Path, env: Env) -> None:
    """Into a marketplace's own folder, for its keeper to commit."""
    name, tree, path = folder.name, _publishable(folder, env), market / INDEX
    target = market / "skills" / name
    trees.check_inside(market, path, target)
    listed = index.parse(read_bytes(path), path) if path.exists() else {}
    if target.resolve() != folder.resolve():
        if target.resolve().is_relative_to(folder.resolve()):
            raise CribError(Problem("lies inside the skill", market, fix="Publish to a folder beside it."))
        there = signatures.hash_of(name, trees.read_folder(target)) if target.exists() else None
        if there not in (None, signatures.hash_of(name, tree), listed.get(name, {}).get("hash")):
            raise CribError(Problem("has changes that were not published", target, fix="Move it away first."))
        trees.replace_folder(target, tree)
    write_atomic(path, _index_with(name, tree, listed))


def publish_to(folder: Path, url: str, branch: str, env: Env, confirm: Callable[[Tree, bool], None]) -> None:
    """As a commit, pushed. `confirm` is given the files, and whether they replace a skill."""
    name, tree = folder.name, _publishable(folder, env)
    with snapshots.cloned(url, env) as base:
        listed = index.index_of(base) or {}
        added = {f"skills/{name}/{path}": file for path, file in tree.items()}
        added[INDEX] = File(_index_with(name, tree, listed))
        confirm(tree, bool(base.under(f"skills/{name}/")))
        snapshots.push(base, url, branch, f"Publish {name}", f"skills/{name}", added)


def _index_with(name: str, tree: Tree, listed: Index) -> bytes:
    description = read_header(tree[FILE].data, Path(FILE)).description
    return index.render({**listed, name: index.entry_for(description, signatures.hash_of(name, tree))})


def _publishable(folder: Path, env: Env) -> Tree:
    tree = _shareable(folder)
    if SIGNATURE in tree and not signatures.signer(folder.name, tree, env):
        raise CribError(Problem("has changed since it was signed", folder, fix="Run `toolcrib skills sign` again."))
    return tree


def _shareable(folder: Path) -> Tree:
    """A signature covers every file, so one that should not be shared is refused, and not passed over."""
    finding.check_name(folder.name, folder)
    tree = finding.read_files(folder)
    check_text(tree[FILE].data, folder / FILE)
    for path in map(Path, tree):
        if is_secret(path) or "__pycache__" in path.parts:
            kind = "may hold secrets" if is_secret(path) else "is generated"
            raise CribError(Problem(f"{kind}, so it is not shared", folder / path, fix="Move it out of the skill."))
    return tree
