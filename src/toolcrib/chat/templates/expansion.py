"""Expanding what a person wrote. Nothing that a model or a tool wrote comes through here."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from toolcrib.chat import agents, chatfile
from toolcrib.chat.chatfile import Entry
from toolcrib.chat.templates import plugins
from toolcrib.chat.templates.processors import PROCESSORS, REPEATABLE, RUNNERS
from toolcrib.chat.templates.references import Reference, scan
from toolcrib.chat.templates.scope import Scope
from toolcrib.chat.templates.values import FileText, Model, Offer, Value
from toolcrib.models.client import Cancelled
from toolcrib.models.messages import Part
from toolcrib.spec import Agent, Attachment, CribError, Problem, Tool
from toolcrib.spec.problem import did_you_mean
from toolcrib.system.files import SIZE_LIMIT

Expanded = tuple[Entry, list[Part]]

_TEMPLATES = ("system", "user", "comment")
_UNUSABLE = re.compile(r"[\0\ud800-\udfff]")
_DEPTH_LIMIT = 20
_REFERENCE_LIMIT = 20_000
# In a sentence, nothing but its name tells a decorator from a reference.
_DECORATORS = {
    *("abstractmethod", "asynccontextmanager", "cache", "cached_property", "classmethod", "contextmanager"),
    *("dataclass", "final", "fixture", "lru_cache", "overload", "override", "parametrize", "property", "route"),
    *("setter", "singledispatch", "staticmethod", "total_ordering", "wraps"),
}


class Expansion:
    """One pass over a conversation, which gathers its tools and its model on the way."""

    def __init__(self, scope: Scope) -> None:
        self.tools: dict[str, Tool] = {}
        self.model = Model()
        self.entries: list[Expanded] = []
        self.lasting: list[str] = []
        """The references that brought in a tool or a model, which hold for the rest of a conversation."""
        self._scope = scope
        self._including: list[str] = []
        self._seen = Counter[Hashable]()
        self._values: dict[Hashable, Value | None] = {}
        self._size = self._references = 0
        self._earlier = dict(scope.outcomes)
        self._is_new = False

    def add_new(self, entries: Iterable[Entry]) -> None:
        """Entries that were written just now, so that no earlier outcome is theirs."""
        self._is_new = True
        self.add(entries, None)

    def add(self, entries: Iterable[Entry], path: Path | None) -> None:
        for entry in entries:
            if entry.role in _TEMPLATES and "@" in entry.text:
                self.entries.append((entry, []))
                self._fill(entry, path)
            else:
                self.entries.append((entry, [entry.text]))

    def _fill(self, entry: Entry, path: Path | None) -> None:
        before = self.entries[-2][0].text if len(self.entries) > 1 else ""
        empty = self._size
        for place, piece in enumerate(_scanned(entry.text)):
            if isinstance(piece, str):
                # A tool or a model leaves no text, so at the start it should leave no gap either.
                self._put(piece.lstrip() if place and self._size == empty else piece)
                continue
            try:
                self._bring(piece, (before, entry.text, piece.written))
            except Cancelled:
                raise
            except (CribError, OSError) as error:
                problem = error.problems[0] if isinstance(error, CribError) else Problem(str(error))
                raise CribError(_placed(problem, piece, path, entry.line + piece.line)) from None

    def _bring(self, reference: Reference, place: Hashable) -> None:
        self._references += 1
        if self._references > _REFERENCE_LIMIT:
            raise CribError(f"the conversation has more than the limit of {_REFERENCE_LIMIT} references")
        used = {name for name, _ in reference.steps}
        value = self._evaluate(reference) if used <= REPEATABLE else self._evaluate_once(reference, place)
        if any(isinstance(one, Offer | Model | Agent) for one in (value if isinstance(value, list) else [value])):
            self.lasting.append(reference.written)
        if value is not None:
            self._take(value, recursive=reference.recursive and not used & RUNNERS)
        elif self.entries[-1][0].role == "comment" or reference.name.rpartition(".")[2] in _DECORATORS:
            self._put(reference.written)
        else:
            near = did_you_mean(reference.name, self._known_names())
            fix = f"{near} If it is only text, write \\{reference.written} or put it in backticks.".lstrip()
            raise CribError(Problem("there is no such file, tool, model or variable", fix=fix))

    def _evaluate_once(self, reference: Reference, place: Hashable) -> Value | None:
        """Compacting or an edit may move a reference. In a place not seen before, it keeps its latest outcome."""
        self._seen[place] += 1
        outcomes, key, written = self._scope.outcomes, (place, self._seen[place]), reference.written
        if self._is_new or (key not in outcomes and written not in self._earlier):
            outcomes[key] = outcomes[written] = self._evaluate(reference)
        return outcomes.setdefault(key, self._earlier.get(written))

    def _evaluate(self, reference: Reference) -> Value | None:
        scope, name = self._scope, reference.name
        if _UNUSABLE.search(reference.written):
            raise CribError("it holds a character that no name or command can")
        if reference.steps and scope.processors is None:
            raise CribError("no processor runs in a file that a model has named")
        if name and self._values.get(key := (name, scope.folders[-1])) is None:
            self._values[key] = scope.look_up(name)
        value = self._values[key] if name else None
        for processor, arguments in reference.steps:
            if name and value is None and processor in PROCESSORS and processor != "init":
                return None
            try:
                value = self._process(processor, value, arguments)
            except Cancelled:
                raise
            except CribError as error:
                if (first := error.problems[0]).path:
                    raise
                raise CribError(first._replace(message=f"{processor} {first.message}")) from None
        return value

    def _process(self, name: str, value: Value | None, arguments: str) -> Value | None:
        given = self._scope.processors or {}
        if name in given:
            return given[name](value, arguments)
        if name in PROCESSORS:
            return PROCESSORS[name](value, arguments, self._scope)
        if name not in plugins.names("processors"):
            raise CribError(Problem("is not a processor", fix=did_you_mean(name, [*given, *PROCESSORS])))
        processed: Value | None = plugins.load("processors", name)(value, arguments)
        return processed

    def _take(self, value: Value, *, recursive: bool) -> None:
        match value:
            case str() if recursive:
                self._include(value)
            case str() | Attachment():
                self._put(value)
            case Offer(name, tool):
                self.tools[name] = tool
            case Model():
                self.model = value
            case Agent():
                self._put(instructions(value, self._scope))
                self.tools |= {tool.name: tool for tool in value.tools}
            case list():
                for item in value:
                    self._take(item, recursive=recursive)
            case _:
                raise CribError(f"it gave a {type(value).__name__}, which a conversation cannot hold")

    def _include(self, source: str) -> None:
        """Text before the first header joins the present message, and the last header stays in force."""
        if source in self._including:
            raise CribError("it includes itself")
        if len(self._including) >= _DEPTH_LIMIT:
            raise CribError(f"includes are nested deeper than the limit of {_DEPTH_LIMIT}")
        path = source.path if isinstance(source, FileText) else None
        folders = self._scope.folders
        self._including.append(source)
        folders.append(path.parent if path else folders[-1])
        try:
            self._count(source)
            opening, entries = chatfile.parse(source)
            self._fill(opening, path)
            self.add(entries, path)
        finally:
            folders.pop()
            self._including.pop()

    def _put(self, part: Part) -> None:
        self._count(part)
        self.entries[-1][1].append(part)

    def _count(self, part: Part) -> None:
        self._size += len(part if isinstance(part, str) else part.data)
        if self._size > SIZE_LIMIT:
            raise CribError(f"the conversation comes to more than the limit of {SIZE_LIMIT >> 20} MB")

    def _known_names(self) -> Iterator[str]:
        scope = self._scope
        yield from (*scope.caller.variables, *(tool.name for tool in scope.crib.tools))
        yield from (path.name for path in scope.folders[-1].glob("[!.]*"))


def instructions(agent: Agent, scope: Scope) -> str:
    key = "instructions", agent.name, tuple(scope.caller.variables.items())
    return scope.once(key, lambda: agents.instructions(scope.crib, agent, scope.caller))


@lru_cache(maxsize=4096)
def _scanned(template: str) -> tuple[str | Reference, ...]:
    return tuple(scan(template))


def _placed(problem: Problem, reference: Reference, path: Path | None, line: int) -> Problem:
    """A problem at the reference that led to it, unless it already has a line of its own."""
    if problem.path and problem.line:
        return problem
    what = str(problem._replace(fix=""))
    return Problem(f"{reference.written[:200]}: {what}", path, line, problem.fix)
