"""What the names in one conversation stand for, and which of them it may have."""

import os
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from toolcrib.chat import tools
from toolcrib.chat.templates import plugins
from toolcrib.chat.templates.values import Model, Offer, Processor, Resolver, Value, content
from toolcrib.crib import Crib
from toolcrib.models.providers import recognise
from toolcrib.runtime.approval import Gate
from toolcrib.runtime.caller import Caller
from toolcrib.runtime.places import own_folders
from toolcrib.spec import CribError, Meta, Problem, Tool, object_schema
from toolcrib.system.files import STOCK, read_bytes, read_text
from toolcrib.system.secrets import is_secret

T = TypeVar("T")

_URL = re.compile(r"([a-z][a-z0-9+.-]*)://")


class Scope:
    """`processors` is None where none may run."""

    def __init__(
        self,
        crib: Crib,
        caller: Caller,
        file: Path | None,
        resolvers: Sequence[Resolver],
        processors: Mapping[str, Processor] | None,
    ) -> None:
        self.crib, self.caller, self.resolvers, self.processors = crib, caller, resolvers, processors
        self.variables: dict[str, str] = {}
        self.folders = [caller.folder]
        """Where files are looked for, outermost first."""
        self.typed: set[str] = set()
        """Names that the person typed just now, which is as good as being asked."""
        self.outcomes: dict[Hashable, Value | None] = {}
        """What the references that are worked out once came to: by place, and the latest by how it is written."""
        self._remembered: dict[Hashable, Any] = {}
        self._own = own_folders(caller.env)
        if file:
            parts = file, file.parent, file.name, file.stem, file.suffix
            names = "__filename", "__dirname", "__basename", "__name", "__ext"
            self.variables |= zip(names, map(str, parts), strict=True)
            self.folders += [] if self._is_ours(file.resolve()) else [file.parent]

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gave the first time: a conversation is expanded again before every step."""
        if key not in self._remembered:
            self._remembered[key] = make()
        value: T = self._remembered[key]
        return value

    def look_up(self, name: str) -> Value | None:
        lookups: list[Resolver] = [*self._before_files(), self.file, self.variables.get, _model, self._plugged_in]
        for lookup in lookups:
            if (value := lookup(name)) is not None:
                self._remembered["last", name, self.folders[-1]] = value
                return value
        # The model may have moved a file that an earlier message brought in.
        return self._remembered.get(("last", name, self.folders[-1]))

    def offer(self, name: str) -> Offer | None:
        return self.once(("tool", name), lambda: tools.find(self.crib, name, self.caller.env))

    def file(self, name: str) -> Value | None:
        """A file's text or image, or a folder's listing."""
        if not (path := self._locate(name)):
            return None
        real = path.resolve()
        if name in self.typed and not (is_secret(path) or is_secret(real) or self._is_ours(real)):
            self._remembered["include", str(path), real] = None
        self.permit("include", path)
        if path.is_dir():
            return "\n".join(sorted(entry.name + "/" * entry.is_dir() for entry in os.scandir(path)))
        return content(read_bytes(path), path)

    def is_file(self, name: str) -> bool:
        """Whether it stands for a file or a folder, which is neither read nor asked about."""
        try:
            return self._locate(name) is not None and all(lookup(name) is None for lookup in self._before_files())
        except CribError:  # Expanding it will give the same problem, with its place.
            return False

    def permit(self, action: str, path: Path) -> None:
        """Return if a path is in the working folder and no secret, or else if the person allows it."""
        meta = Meta(paths=("path",))
        self.once((action, str(path), path.resolve()), lambda: self._ask(action, meta, "path", str(path)))

    def _before_files(self) -> list[Resolver]:
        given: list[Resolver] = [self.caller.variables.get, *self.resolvers]
        return [*given, {"default": Model()}.get, manual, self._agent, self.offer]

    def _ask(self, action: str, meta: Meta, parameter: str, value: str) -> None:
        tool = Tool(action, "", object_schema({parameter: {}}, ()), meta, "function", Path(__file__))
        Gate(self.crib.root, tool, {parameter: value}, self.caller).open()

    def _is_ours(self, path: Path) -> bool:
        return any(path.is_relative_to(folder) for folder in self._own)

    def _locate(self, name: str) -> Path | None:
        """By its whole name, or with one or two extensions left off."""
        for folder in () if "\0" in name or _URL.match(name) else reversed(self.folders):
            path = folder / os.path.expanduser(name)
            if os.path.isfile(path) or os.path.isdir(path):
                return path
            longer = re.compile(re.escape(path.name) + r"(\.\w+){1,2}")
            beside = os.listdir(path.parent) if os.path.isdir(path.parent) else ()
            found = sorted(n for n in beside if longer.fullmatch(n) and os.path.isfile(path.parent / n))
            if len(found) > 1:
                raise CribError(Problem(f"{name} could be {found[0]} or {found[1]}", fix="Give the whole name."))
            if found:
                return path.parent / found[0]
        return None

    def _agent(self, name: str) -> Value | None:
        kind, _, agent = name.partition(":")
        return self.once(("agent", agent), lambda: self.crib.agent(agent)) if kind == "agent" and agent else None

    def _plugged_in(self, name: str) -> Value | None:
        def resolve() -> Value | None:
            # What lies at a URL is outside the working folder, and is read with the user's credentials.
            if (url := _URL.match(name)) and name not in self.typed:
                self._ask(f"include_{url[1]}", Meta(confirm=True), "url", name)
            values = (plugins.load("resolvers", plugin)(name) for plugin in plugins.names("resolvers"))
            return next((value for value in values if value is not None), None)

        return self.once(("plug-in", name), resolve)


def manual(name: str) -> str | None:
    if name.partition("/")[0] != "man":
        return None
    ours = {path.stem: path for path in sorted(STOCK.glob("docs/*.md"))}

    def read(page: str) -> str:
        return read_text(ours[page]) if page in ours else str(plugins.load("manuals", page))

    pages = [*ours, *plugins.names("manuals")]
    if name in ("man", "man/"):
        return "\n\n".join(map(read, pages)) if name == "man" else "\n".join(f"man/{page}" for page in pages)
    return read(page) if (page := name[4:].removesuffix(".md")) in pages else None


def _model(name: str) -> Model | None:
    return Model(found) if (found := recognise(name)) else None
