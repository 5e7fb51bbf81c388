"""The skills that a folder can use: the user's own, those installed, then the project's."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from toolcrib.chat.skills import levels
from toolcrib.chat.skills.header import FILE, HEADER_LIMIT, Header, read_header
from toolcrib.chat.skills.levels import Choices, Level, Verdict
from toolcrib.chat.skills.signatures import SIGNATURE
from toolcrib.spec import CribError, Problem
from toolcrib.system import store, trees
from toolcrib.system.home import Env, data_dir, home_dir, state_dir
from toolcrib.system.trees import Tree

Origin = Literal["user", "installed", "project"]

_NAME = re.compile(r"[^\W_][\w.-]{0,63}")
_SHARED = (".agents/skills", ".llmtune/skills")
_SKILL_LIMIT = 500
_OWN = Verdict("local")


class Skill(NamedTuple):
    name: str
    """Its folder's."""
    folder: Path
    origin: Origin
    level: Level
    note: str
    """Why it has that level."""
    description: str
    arguments: tuple[str, ...]
    allowed_tools: tuple[str, ...] | None
    for_user: bool
    for_model: bool

    @property
    def usage(self) -> str:
        return " ".join([f"/{self.name}", *map(str.upper, self.arguments)])


def own_dir(env: Env) -> Path:
    return data_dir(env) / "skills"


def installed_dir(env: Env) -> Path:
    """Apart from the user's own, so that no lost record can make one pass for the other."""
    return data_dir(env) / "installed-skills"


def check_name(name: str, path: Path | None = None) -> None:
    if not _NAME.fullmatch(name):
        fix = "Use up to 64 letters, digits, dots, _ and -, starting with a letter or a digit."
        raise CribError(Problem(f"{name[:100]!r} cannot be a skill's name", path, fix=fix))


def find(folder: Path, env: Env, reserved: Collection[str] = ()) -> tuple[dict[str, Skill], list[Problem]]:
    """Reads only front matter, unless a trusted key or index may vouch for a skill's files."""
    found: dict[str, Skill] = {}
    problems: list[Problem] = []
    chosen = levels.choices(env)
    for place, origin in _candidates(folder, env, problems):
        try:
            check_name(place.name, place)
            if place.name.lower() in reserved:
                raise CribError(Problem(f"is left out: /{place.name.lower()} is a command", place, fix="Rename it."))
            if not (first := found.get(place.name.lower())):
                found[place.name.lower()] = _glance(place, origin, chosen, env)
            elif not first.folder.samefile(place):
                raise CribError(Problem(f"is left out: {first.folder} has that name", place, fix="Rename one of them."))
        except CribError as error:
            problems += (problem._replace(warning=True) for problem in error.problems)
        except OSError as error:
            problems.append(Problem(f"cannot be read: {error.strerror}", place, warning=True))
    return {found[key].name: found[key] for key in sorted(found)}, problems


def load(folder: Path, origin: Origin, env: Env) -> tuple[Skill, Tree]:
    """All of a skill, judged as it is now."""
    tree = read_files(folder, follow_links=origin == "user")
    verdict = _OWN if origin == "user" else levels.judge(folder.name, tree, levels.choices(env), env)
    return _skill(folder, origin, verdict, read_header(tree[FILE].data, folder / FILE)), tree


def read_files(folder: Path, *, follow_links: bool = False) -> Tree:
    if not (folder / FILE).is_file() or FILE not in (tree := trees.read_folder(folder, follow_links=follow_links)):
        raise CribError(Problem(f"is not a skill: it has no {FILE}", folder))
    return tree


def _glance(folder: Path, origin: Origin, chosen: Choices, env: Env) -> Skill:
    may_be_vouched_for = chosen.hashes(folder.name) or (chosen.keys and (folder / SIGNATURE).exists())
    if origin != "user" and (may_be_vouched_for or (folder / FILE).is_symlink()):
        return load(folder, origin, env)[0]
    with open(folder / FILE, "rb") as file:
        header = read_header(file.read(HEADER_LIMIT), folder / FILE)
    return _skill(folder, origin, _OWN if origin == "user" else Verdict("community"), header)


def _skill(folder: Path, origin: Origin, verdict: Verdict, header: Header) -> Skill:
    fields = header._replace(name=folder.name)._asdict()
    return Skill(folder=folder, origin=origin, level=verdict.level, note=verdict.note, **fields)


def _candidates(folder: Path, env: Env, problems: list[Problem]) -> Iterator[tuple[Path, Origin]]:
    for shelf in (own_dir(env), *(home_dir(env) / name for name in _SHARED)):
        try:
            foreign = _installed_by_others(env) if shelf.parent.name == ".agents" else set()
        except CribError as error:
            problems += (problem._replace(warning=True, fix=f"{shelf} is left out.") for problem in error.problems)
            continue
        yield from ((place, "installed" if place.name in foreign else "user") for place in _skills_in(shelf, problems))
    yield from ((place, "installed") for place in _skills_in(installed_dir(env), problems))
    project = _project(folder, env)
    for shelf in (parent / name for parent in project for name in (".toolcrib/skills", *_SHARED)):
        for place in _skills_in(shelf, problems):
            if place.resolve().is_relative_to(project[-1]):
                yield place, "project"
            else:
                problems.append(Problem("is left out: it leads outside the project", place, warning=True))


def _installed_by_others(env: Env) -> set[str]:
    """`npx skills` puts strangers' skills among the user's own in `~/.agents/skills`, and keeps a list of them."""
    lists = (folder / ".skill-lock.json" for folder in (home_dir(env) / ".agents", state_dir(env).with_name("skills")))
    names: set[str] = set()
    for path in lists:
        if not isinstance(skills := store.read_json(path).get("skills") or {}, dict):
            raise CribError(Problem('"skills" must be an object', path))
        names.update(skills)
    return names


def _project(folder: Path, env: Env) -> list[Path]:
    """The working folder, and those above it as far as the top of its repository."""
    home = home_dir(env).resolve()
    upward = [place for place in (folder.resolve(), *folder.resolve().parents) if not home.is_relative_to(place)]
    top = next((depth for depth, place in enumerate(upward) if os.path.lexists(place / ".git")), 0)
    return upward[: top + 1]


def _skills_in(shelf: Path, problems: list[Problem]) -> list[Path]:
    try:
        names = sorted(name for name in os.listdir(shelf) if name[0] != "." and os.path.isfile(shelf / name / FILE))
    except OSError:
        return []
    if len(names) > _SKILL_LIMIT:
        problems.append(Problem(f"holds more than {_SKILL_LIMIT} skills: the rest are left out", shelf, warning=True))
    return [shelf / name for name in names[:_SKILL_LIMIT]]
