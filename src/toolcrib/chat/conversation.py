"""A conversation, as every front end holds it.

    chat = Conversation(crib, caller, Transcript(path), Options(agent="coder"))
    for event in chat.send("Why does @app.py fail?"):
        ...

A turn ends well when its events do. Otherwise it raises CribError, which is `Cancelled` once `caller.cancel` is set.
Ctrl-C, or closing the generator, stops it too. However it ends, what happened is saved and the next turn can follow.
`caller.ask` is only called on the thread that is reading the events.
"""

from collections.abc import Callable, Generator, Mapping, Sequence
from typing import NamedTuple

from toolcrib.chat import loop, together
from toolcrib.chat.chatfile import Entry
from toolcrib.chat.events import Event
from toolcrib.chat.prompt import Assembly, Prompt, assemble, entries_for
from toolcrib.chat.templates import Processor, Resolver
from toolcrib.chat.templates.expansion import Expansion
from toolcrib.chat.templates.references import literal, references
from toolcrib.chat.templates.scope import Scope
from toolcrib.chat.transcript import Transcript
from toolcrib.crib import Crib
from toolcrib.crib.envfile import read_dotenv
from toolcrib.models import Message
from toolcrib.models.client import Models
from toolcrib.models.providers import full_name
from toolcrib.runtime.caller import Caller
from toolcrib.spec import CribError, Problem, Tool


class Options(NamedTuple):
    model: str = ""
    """In place of the one that the conversation names, or the default."""
    agent: str = ""
    """Whose instructions and tools come first. Its variables are the caller's."""
    tools: Sequence[Tool] = ()
    """Offered beside those that the conversation names."""
    prepare: Callable[[Prompt], Prompt] | None = None
    """Has the last word before each step: it may add context, or take tools away."""
    resolvers: Sequence[Resolver] = ()
    processors: Mapping[str, Processor] | None = {}
    """Beside the usual ones. None lets no processor run at all."""


class Conversation:
    """`caller` and `options` may be replaced between turns, and the transcript rewritten between steps."""

    def __init__(
        self, crib: Crib, caller: Caller, transcript: Transcript | None = None, options: Options | None = None
    ) -> None:
        self.crib, self.caller = crib, caller
        self.transcript, self.options = transcript or Transcript(), options or Options()
        self.models = Models(caller.env, read_dotenv(crib.root, caller.env))
        self._assembly = Assembly()
        self._scope = Scope(crib, caller, self.transcript.path, self.options.resolvers, self.options.processors)
        if self.transcript.path and self.transcript.path.is_symlink():  # In a clone, it could lead anywhere.
            self._scope.permit("chat", self.transcript.path)

    def send(
        self, template: str, text: str = "", *, system: Sequence[str] = (), typed: bool = False
    ) -> Generator[Event, None, None]:
        """Add the user's message and run a turn. A message that cannot be expanded is not saved.

        `text` follows the template, and is never expanded. Each of `system` is added unless it is there already.
        `typed` says that the person at this machine wrote the templates, so the files that they name need no
        question, secrets apart.
        """
        self.transcript.refresh()
        present = {entry.text for entry in self.transcript.entries if entry.role == "system"}
        said = "\n\n".join(filter(None, [template, literal(text)]))
        added = [*(Entry("system", one) for one in system if one not in present), Entry("user", said)]
        if typed:
            self._scope.typed |= {reference.name for one in (*system, template) for reference in references(one)}
        if added := [entry for entry in added if entry.text]:
            self.model_for(self.prompt(*added))
            self.transcript.append(*added)
        yield from self.run()

    def run(self) -> Generator[Event, None, None]:
        """Go on from where the conversation stands: run any calls that have no result, then ask the model."""
        prompt = self.prompt()
        last = next((message.role for message in reversed(prompt.messages) if message.role != "system"), None)
        if not prompt.messages or (last == "assistant" and not prompt.pending):
            fix = (
                "Add a line that starts with `user:`, in lower case and not indented, and write your message after it."
            )
            raise CribError(Problem("there is nothing to answer", self.transcript.path, fix=fix))
        yield from loop.turn(self, prompt)

    def prompt(self, *more: Entry) -> Prompt:
        """What the model would be sent now, or after some more entries."""
        transcript, options, scope = self.transcript, self.options, self._scope
        transcript.refresh()
        scope.crib, scope.caller = self.crib, self.caller
        expansion = Expansion(scope)
        expansion.add([Entry("system", become(options.agent))] if options.agent else [], None)
        expansion.add([transcript.preamble, *transcript.entries], transcript.path)
        expansion.add_new(more)
        self._assembly = made = assemble(expansion.entries, transcript.path, self.caller.env, self._assembly)
        tools = {tool.name: tool for tool in options.tools} | expansion.tools
        prompt = together.in_role(Prompt(made.messages, tools, expansion.model, made.pending), scope)
        return options.prepare(prompt) if options.prepare else prompt

    def expand(self, entries: Sequence[Entry]) -> Expansion:
        """What some of the transcript's entries bring in."""
        expansion = Expansion(self._scope)
        expansion.add(entries, self.transcript.path)
        return expansion

    def is_file(self, name: str) -> bool:
        """Whether a name in a message would bring in a file or a folder."""
        return self._scope.is_file(name)

    def model_for(self, prompt: Prompt) -> str:
        return full_name(self.options.model or prompt.model.name or self.models.default)

    def add(self, *messages: Message) -> None:
        """Save messages as they are: nothing in them will be expanded."""
        if entries := [entry for message in messages for entry in entries_for(message, self.caller.env)]:
            self.transcript.append(*entries)


def become(agent: str) -> str:
    """A template that brings in an agent's instructions and tools."""
    return f"@agent:{agent}"
