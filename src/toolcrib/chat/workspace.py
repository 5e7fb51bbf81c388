"""What the assistant is told of the folder that it works in: git's view of it, a map, and its instructions."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from toolcrib.runtime.places import workspace
from toolcrib.spec import CribError, Problem
from toolcrib.spec.text import visible
from toolcrib.system import git
from toolcrib.system.files import read_text
from toolcrib.system.home import Env
from toolcrib.system.secrets import is_secret

INSTRUCTION_FILES = ("AGENTS.md", "LLMTUNE.md", "CLAUDE.md")
INSTRUCTIONS_LIMIT = 32_000

_COMMITS = 5
_LINES = 40
_LINE_WIDTH = 160
_CHILDREN = 8
_SCANNED = 2000
_GIT_SECONDS = 3
_TWO_LEVELS = re.compile(r"([^/\0]*+/?[^/\0]*+/?)[^\0]*+\0")
_CHANGE = re.compile(r"(?:1 (..)(?: \S+){6}|u (..)(?: \S+){8}|(\?)) (.*)", re.DOTALL)


class Instructions(NamedTuple):
    text: str
    paths: list[Path]
    problems: list[Problem]


class Workspace:
    def __init__(self, folder: Path, env: Env) -> None:
        self._folder, self._env = folder, env
        self.root = next((up for up in (folder, *folder.parents) if self._is_repository(up)), folder)
        """The project: the repository that holds the folder, else the folder."""
        self._at = lru_cache(maxsize=1)(self._read_commit)

    def describe(self) -> str:
        """What a commit holds is cached. Git is asked every time for what has changed since."""
        sections = [f"# The working folder\n{visible(str(self._folder), keep='')}"]
        if self._is_repository(self.root):
            try:
                return "\n\n".join([*sections, *self._repository()])
            except CribError as error:
                sections.append(_section("Git", [str(error)]))
        return "\n\n".join([*sections, _section("Files", _map(_scan(self._folder)))])

    def instructions(self) -> Instructions:
        """One file from each folder between the project's root and the working folder. The nearest get room first."""
        texts, paths, problems, room = [], [], [], INSTRUCTIONS_LIMIT
        for folder in (up for up in (self._folder, *self._folder.parents) if up.is_relative_to(self.root)):
            for path in (folder / name for name in INSTRUCTION_FILES if os.path.isfile(folder / name)):
                try:
                    text = self._read_instructions(path)
                except CribError as error:
                    problems += [problem._replace(warning=True) for problem in error.problems]
                    continue
                if len(text) > room:
                    message = f"is cut short: instructions have a limit of {INSTRUCTIONS_LIMIT:,} characters"
                    problems.append(Problem(message, path, warning=True))
                    text = text[:room] + "\n[Cut short. Read the file for the rest.]"
                if text:
                    texts.append(f"# Instructions from {os.path.relpath(path, self._folder)}\n{text}")
                    paths.append(path)
                    room = max(0, room - len(text))
                    break
        return Instructions("\n\n".join(reversed(texts)), paths[::-1], problems)

    def _read_instructions(self, path: Path) -> str:
        real = path.resolve()
        is_inside = workspace(self.root, self._env) and real.is_relative_to(self.root)
        if real != path and not (is_inside and not is_secret(real.relative_to(self.root))):
            raise CribError(Problem("is left out: it is a link to a secret, or out of the project", path))
        return read_text(path).strip()

    def _is_repository(self, folder: Path) -> bool:
        # A repository of dotfiles does not make one project of all that is in the home folder.
        return os.path.exists(folder / ".git") and workspace(folder, self._env) is not None

    def _repository(self) -> list[str]:
        with ThreadPoolExecutor(1) as beside:
            committed = beside.submit(self._at_head)
            words = "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=normal"
            records = self._git("status", *words, "--", ".").split("\0")
        subjects, tracked = committed.result()
        prefix = f"{self._folder.relative_to(self.root)}/".removeprefix("./")
        changes = [(f[1] or f[2] or "??", f[4].removeprefix(prefix)) for f in map(_CHANGE.match, records) if f]
        added = _tally(name for state, name in changes if name and ("A" in state or state == "??"))
        removed = _tally(name for state, name in changes if "D" in state and "U" not in state)
        listed = [f"{state.replace('.', ' ')} {name or './'}" for state, name in changes]
        return [
            _section("Branch", [record.split()[2] for record in records if record.startswith("# branch.head ")]),
            _section("Recent commits", subjects or ["none"]),
            _section("Uncommitted changes, as `git status --short` gives them", listed or ["none"]),
            _section("Files", _map(tracked + added - removed or _scan(self._folder))),
        ]

    def _at_head(self) -> tuple[list[str], Counter[str]]:
        commit = self._git("rev-parse", "--revs-only", "HEAD").strip()
        return self._at(commit) if commit else ([], Counter())

    def _read_commit(self, commit: str) -> tuple[list[str], Counter[str]]:
        subjects = self._git("log", "-z", f"-{_COMMITS}", "--format=%h %s", commit, "--").split("\0")[:-1]
        return subjects, Counter(_TWO_LEVELS.findall(self._git("ls-tree", "-rz", "--name-only", commit)))

    def _git(self, command: str, *words: str) -> str:
        return git.run(self._folder, command, *words, env=self._env, timeout=_GIT_SECONDS).decode(errors="replace")


def _tally(paths: Iterable[str]) -> Counter[str]:
    """How many paths there are under each name, two levels deep."""
    return Counter(_TWO_LEVELS.findall("".join(f"{path}\0" for path in paths)))


def _scan(folder: Path) -> Counter[str]:
    """Where git knows nothing, only the top is looked at: below it may lie a whole disk."""
    with suppress(OSError), os.scandir(folder) as entries:
        return _tally(entry.name + "/" * entry.is_dir(follow_symlinks=False) for entry in islice(entries, _SCANNED))
    return Counter()


def _map(tally: Counter[str]) -> list[str]:
    """A line for each folder at the top, with its size and a little of what it holds, then for each file."""
    folders = defaultdict[str, Counter[str]](Counter)
    for path, count in tally.items():
        top, slash, child = path.partition("/")
        if slash:
            folders[top][child] = count
    lines = []
    for top, children in sorted(folders.items()):
        names = sorted(filter(None, children), key=lambda name: (-children[name], name))
        held = ", ".join(names[:_CHILDREN] + ["…"] * (len(names) > _CHILDREN))
        lines.append(f"{top}/ ({children.total():,}): {held}" if names else f"{top}/")
    files = sorted(path for path in tally if "/" not in path)
    return _first(lines, _LINES // 2, "folders") + _first(files, _LINES // 2 - 2, "files")


def _first(lines: list[str], most: int, noun: str) -> list[str]:
    return lines if len(lines) <= most + 1 else [*lines[:most], f"… and {len(lines) - most:,} more {noun}"]


def _section(title: str, lines: list[str]) -> str:
    """Each line is indented and cannot break, so a name or a subject cannot pass for a heading of ours."""
    shown = (f"    {visible(line[:_LINE_WIDTH], keep='')}" for line in _first(lines, _LINES, "of these"))
    return "\n".join([f"{title}:", *shown])
