"""Conversations within a conversation: `message`, `turn`, and the model that a code tool consults.

All that they are given was written by a model, so none of it is a template.
"""

import os
import re
from pathlib import Path

from toolcrib.chat.events import final_text
from toolcrib.chat.prompt import Prompt
from toolcrib.chat.templates.expansion import instructions
from toolcrib.chat.templates.references import Reference, literal, scan
from toolcrib.chat.templates.scope import Scope
from toolcrib.chat.transcript import Transcript
from toolcrib.crib import Crib
from toolcrib.models.providers import recognise
from toolcrib.runtime.caller import Caller
from toolcrib.spec import CribError, Json, Meta, Result, Tool, object_schema

_PROMPT_FILE = re.compile(r"@@?([^\s@{}|\\]+)")
_HANDED_OVER = re.compile(r"now it is turn of ([\w-]+) to reply")


def _message(crib: Crib, tool: Tool, arguments: Json, caller: Caller) -> Result:
    from toolcrib.chat.conversation import Conversation, Options, become

    path = caller.folder / os.path.expanduser(arguments["filename"]) if arguments.get("filename") else None
    if path and path.resolve().suffix != ".chat":
        raise CribError("filename must end in .chat")
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    system = arguments.get("system", "").strip()
    if named := _PROMPT_FILE.fullmatch(system):
        # As a path, and with one @, it can be no tool or model, and nothing in it is expanded.
        place = os.path.relpath(caller.folder / os.path.expanduser(named[1]), path.parent if path else caller.folder)
        template = "@{./" + place.replace("|", "\\|").replace("}", "\\}") + "}"
    else:
        template = literal(system)
    role = become(crib.agent(arguments["agent"]).name) if arguments.get("agent") else ""
    chat = Conversation(crib, caller._replace(depth=caller.depth + 1), Transcript(path), Options(processors=None))
    if chat.prompt().pending:
        raise CribError(f"{arguments['filename']} is in the middle of a turn, so it cannot take a message")
    return Result(final_text(chat.send("", arguments["text"], system=[role, template])))


def _turn(crib: Crib, tool: Tool, arguments: Json, caller: Caller) -> Result:
    return Result(f"now it is turn of {arguments['role']} to reply")


def _text(description: str, **more: object) -> Json:
    return {"type": "string", "description": description, **more}


_MESSAGE = {
    "text": _text("What to say. The other side sees nothing else of this conversation.", minLength=1),
    "filename": _text("A .chat file that keeps the exchange. Name the same one again to go on with it."),
    "agent": _text("An agent to talk to."),
    "system": _text("Instructions for a new chat, or @PATH for a file that holds them."),
}
_TURN = {"role": _text("Who is to speak next.", pattern="^[A-Za-z0-9_-]{1,64}$")}

TOOLS = {
    "message": Tool(
        "message",
        "Talk to another chat or agent, which has a context of its own, and get its answer.",
        object_schema(_MESSAGE, ["text"]),
        Meta(paths=("filename",), timeout=0),
        "function",
        Path(__file__),
        details={"answer": _message},
    ),
    "turn": Tool(
        "turn",
        "Hand this conversation to another role, which sees all of it and speaks next.",
        object_schema(_TURN, ["role"]),
        Meta(),
        "function",
        Path(__file__),
        details={"answer": _turn},
    ),
}


def in_role(prompt: Prompt, scope: Scope) -> Prompt:
    """The prompt for whoever the last `turn` named. That is read from the conversation, so a file replays."""
    names = {name for name, tool in prompt.tools.items() if tool.details.get("answer") is _turn}
    role = ""
    for place, message in enumerate(prompt.messages if names else ()):
        for call, result in zip(
            message.calls, prompt.messages[place + 1 : place + 1 + len(message.calls)], strict=False
        ):
            if call.name in names and (handed := _HANDED_OVER.fullmatch(result.text)):
                role = handed[1]
    if not role:
        return prompt
    if scope.crib.has_agent(role):
        agent = scope.crib.agent(role)
        brief, tools = instructions(agent, scope), {tool.name: tool for tool in agent.tools}
    else:
        found = (scope.file(role + suffix) for suffix in (".prompt", ".txt", ".md"))
        brief, tools = next((text for text in found if isinstance(text, str)), ""), {}
    return prompt.instructed(f"You now speak as {role}.\n\n{brief}".strip())._replace(tools=tools | prompt.tools)


def consult(crib: Crib, request: Json, model: str, caller: Caller) -> str:
    """One reply, with no tools. `@name` is filled in only from the variables given; `system` may open with a model."""
    from toolcrib.chat.conversation import Conversation, Options

    variables = given if isinstance(given := request.get("variables"), dict) else {}

    def fill(text: str) -> str:
        pieces = scan(text) if variables else [text]
        return "".join(str(variables.get(p.name, p.written)) if isinstance(p, Reference) else p for p in pieces)

    system = str(request.get("system") or "")
    if (opening := re.match(r"@(\S+)\s*", system)) and (named := recognise(opening[1])):
        model, system = named, system[opening.end() :]
    chat = Conversation(crib, caller, options=Options(model=str(request.get("model") or model)))
    return final_text(chat.send("", fill(str(request.get("user") or "")), system=[literal(fill(system))]))
