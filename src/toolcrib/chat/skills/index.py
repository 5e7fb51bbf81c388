"""A marketplace's index. It lists the skills in the repository's `skills/` folder, each with its hash."""

import json
import re
from pathlib import Path

from toolcrib.chat.skills.finding import check_name
from toolcrib.spec import CribError, Json, Problem
from toolcrib.system import store
from toolcrib.system.files import decode
from toolcrib.system.snapshots import Snapshot

INDEX = "toolcrib-skills.json"
_HASH = re.compile(r"sha256:[0-9a-f]{64}")
_SIZE_LIMIT = 8 << 20

Index = dict[str, Json]
"""The `description` and the `hash` of each skill, by its name."""


def index_of(snapshot: Snapshot) -> Index | None:
    if INDEX not in snapshot.entries:
        return None
    try:
        return parse(snapshot.read([INDEX])[INDEX].data, Path(INDEX))
    except CribError as error:
        raise CribError(f"{snapshot.url}: {error}") from None


def parse(data: bytes, path: Path) -> Index:
    if len(data) > _SIZE_LIMIT:
        raise CribError(Problem(f"is larger than the limit of {_SIZE_LIMIT >> 20} MB", path))
    document = store.unversioned(store.parse_json(decode(data, path), path), path)
    if not isinstance(skills := document.get("skills"), dict):
        raise CribError(Problem('must hold an object with "skills"', path, 1))
    for name, entry in skills.items():
        check_name(name, path)
        if not (isinstance(entry, dict) and _HASH.fullmatch(str(entry.get("hash")))):
            raise CribError(Problem(f"{name} has no hash", path, fix="Publish it again: `toolcrib skills publish`."))
    return {
        name: entry_for(str(entry.get("description") or "").strip(), entry["hash"]) for name, entry in skills.items()
    }


def entry_for(description: str, hash: str) -> Json:
    return {"description": description, "hash": hash}


def render(index: Index) -> bytes:
    return (json.dumps({"version": store.VERSION, "skills": dict(sorted(index.items()))}, indent=2) + "\n").encode()
