"""The built-in commands. Each is given the assistant, the screen, and the rest of its line."""

import os
import time
from fnmatch import fnmatchcase

from toolcrib.chat import compaction, prices
from toolcrib.chat.repl import saved
from toolcrib.chat.repl.assistant import COMPACT_AT, Assistant
from toolcrib.chat.repl.names import COMMANDS
from toolcrib.chat.repl.screen import Screen
from toolcrib.chat.skills.finding import own_dir
from toolcrib.models import Message
from toolcrib.models.providers import full_name
from toolcrib.runtime import logbook, terminal
from toolcrib.spec import CribError, Problem
from toolcrib.spec.problem import did_you_mean
from toolcrib.spec.text import visible
from toolcrib.system import files, settings
from toolcrib.system import trust as trusting

UNDONE = "[I have undone your last edits to "

_KEYS = """
@name brings in a file or a tool. Tab completes, and Up and Ctrl-R recall.
Alt-Enter, or \\ and Enter, starts a new line. Ctrl-C stops a turn."""


def help_(assistant: Assistant, screen: Screen, _: str) -> None:
    rows = [(f"/{name} {usage}", summary) for name, (usage, summary) in COMMANDS.items()]
    screen.table([*rows, ("/SKILL [ARGS]", "Use a skill")])
    screen.say(_KEYS, "dim")


def exit_(assistant: Assistant, screen: Screen, _: str) -> None:
    raise EOFError


def clear(assistant: Assistant, screen: Screen, _: str) -> None:
    chat, before = assistant.chat, assistant.saved.file
    assistant.open(saved.new(chat.caller.folder, chat.caller.env), chat.crib, chat.caller, chat.options)
    screen.complain(*assistant.look_around(ask_git=False))
    screen.say("This is a new conversation.")
    if before.exists():
        assistant.chat.transcript.rewrite([])  # So that --continue does not bring the old one back.
        screen.say(f"The last is kept in {before}", "dim")


def context(assistant: Assistant, screen: Screen, _: str) -> None:
    screen.complain(*assistant.look_around())
    counts, limit = assistant.breakdown(), assistant.limit
    rows = [*counts.items(), ("Total, estimated", sum(counts.values()))]
    screen.table([(name, f"{count:,}", f"{count / limit:.0%}") for name, count in rows], numbers=True)
    screen.say(f"The limit is {limit:,} tokens. The conversation is compacted at {COMPACT_AT:.0%} of it.", "dim")
    for used in logbook.usage(assistant.replies, prices.cost):
        cost = "price unknown" if used["cost_usd"] is None else f"about ${used['cost_usd']:.4f}"
        screen.say(f"{used['model']}: {used['input_tokens']:,} tokens in, {used['output_tokens']:,} out, {cost}", "dim")


def compact(assistant: Assistant, screen: Screen, focus: str) -> None:
    screen.complain(*assistant.look_around())
    before = list(assistant.chat.transcript.entries)
    screen.follow(assistant.compact("asked", focus), assistant)
    if assistant.chat.transcript.entries == before:
        screen.say("There is nothing to compact yet.")


def uncompact(assistant: Assistant, screen: Screen, _: str) -> None:
    transcript = assistant.chat.transcript
    transcript.refresh()
    if (whole := compaction.restored(transcript.entries, assistant.saved.archive)) == transcript.entries:
        screen.say("Nothing has been compacted.")
        return
    transcript.rewrite(whole)
    screen.complain(*assistant.look_around())
    screen.say(f"Restored the whole conversation: about {assistant.size():,} tokens.")
    if assistant.size() > COMPACT_AT * assistant.limit:
        screen.say("That is near this model's limit, so your next message will compact it again.", "yellow")


def undo(assistant: Assistant, screen: Screen, _: str) -> None:
    if not (undone := assistant.journal.undo()):
        screen.say("There are no edits to undo. What a command changed cannot be undone.")
        return
    folder = assistant.chat.caller.folder
    if names := [os.path.relpath(path, folder) for path in undone.restored]:
        listed = ", ".join(names[:20]) + f" and {len(names) - 20:,} more" * (len(names) > 20)
        assistant.chat.add(Message("user", (f"{UNDONE}{listed}.]",)))
        screen.say(f"Undid the edits to {listed}.")
    for path, reason in undone.left.items():
        screen.say(f"Left {os.path.relpath(path, folder)} alone: {reason}", "yellow")


def model(assistant: Assistant, screen: Screen, name: str) -> None:
    if name:
        assistant.chat.options = assistant.chat.options._replace(model=full_name(name))
    screen.say(f"The model is {assistant.model}." + " `toolcrib models` lists others." * (not name))


def agent(assistant: Assistant, screen: Screen, name: str) -> None:
    chat, before = assistant.chat, assistant.chat.options
    if name:
        chat.options = before._replace(agent="" if name == "off" else chat.crib.agent(name).name)
        try:
            chat.prompt()
        except BaseException:
            chat.options = before
            raise
    else:
        screen.table((one.name, one.description) for one in chat.crib.agents)
    screen.say(f"The agent is {chat.options.agent}." if chat.options.agent else "No agent is in use.")
    if not chat.crib.agents:
        screen.say(f"To switch one on, add it to {chat.crib.root / 'agents.txt'}, and build.", "dim")


def stream(assistant: Assistant, screen: Screen, _: str) -> None:
    screen.streams = not screen.streams
    screen.say("Replies are shown as they come." if screen.streams else "Replies are shown once they are whole.")


def verbose(assistant: Assistant, screen: Screen, _: str) -> None:
    screen.is_verbose = not screen.is_verbose
    screen.say("Calls, results and reasoning are shown in full." if screen.is_verbose else "Each call gets one line.")


def trust(assistant: Assistant, screen: Screen, line: str) -> None:
    chat, patterns = assistant.chat, line.replace(",", " ").split()
    tools = [*chat.prompt().tools.values(), *chat.crib.tools]
    names = {name for tool in tools for name in (tool.name, tool.label)}
    for pattern in () if patterns == ["off"] else patterns:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise CribError(
                Problem(f"no tool matches {pattern}", fix=did_you_mean(pattern, names) or "Tab lists those that ask.")
            )
    chat.caller = chat.caller._replace(trust=() if patterns == ["off"] else (*chat.caller.trust, *patterns))
    for_now = ", ".join(dict.fromkeys(chat.caller.trust))
    screen.say(f"Trusted until you leave: {for_now or 'nothing'}.")
    if for_good := trusting.load(chat.crib.root, chat.caller.env).tools:
        screen.say(f"Trusted by `toolcrib trust` or TOOLCRIB_TRUST: {', '.join(for_good)}.")


def sandbox(assistant: Assistant, screen: Screen, _: str) -> None:
    chat = assistant.chat
    if (chosen := settings.load(chat.caller.env)["sandbox"]) != "off":
        screen.say(f"Tools always run in a sandbox, since the `sandbox` setting is {chosen}.")
        return
    chat.caller = chat.caller._replace(sandbox=not chat.caller.sandbox)
    screen.say("Tools run in a sandbox." if chat.caller.sandbox else "Tools run without a sandbox.")


def skills(assistant: Assistant, screen: Screen, _: str) -> None:
    assistant.skills.refresh()
    found = assistant.skills.found.values()
    screen.table((one.usage if one.for_user else one.name, one.level, one.description) for one in found)
    screen.complain(*assistant.skills.problems)
    if not found:
        screen.say(f"There are no skills. Write {own_dir(assistant.chat.caller.env)}/NAME/SKILL.md, or use /install.")


def install(assistant: Assistant, screen: Screen, line: str) -> None:
    from toolcrib.chat.skills import market

    name, *url = line.split() or [""]
    if not name or url[1:]:
        raise CribError(f"Usage: /install {COMMANDS['install'][0]}")
    skill = market.install(name, assistant.chat.caller.env, url="".join(url), reserved=COMMANDS)
    assistant.skills.refresh()
    screen.say(f"Installed {skill.name}, at the level {skill.level}. Use it with {skill.usage}")


def memory(assistant: Assistant, screen: Screen, line: str) -> None:
    notes, folders, words = list(assistant.memory.notes()), assistant.memory.folders, line.split()
    if words not in ([], ["clear"], *(["clear", scope] for scope in folders)):
        raise CribError("Usage: /memory, /memory clear, /memory clear project or /memory clear user")
    if not (notes := [note for note in notes if words[1:] in ([], [note.scope])]):
        screen.say("Nothing is in memory. Ask the assistant to remember something.")
    elif not words:
        for note in notes:
            screen.say(f"{note.scope}: {note.path.stem}", "bold")
            screen.prose(note.text)
            screen.complain(*filter(None, [note.problem]))
        screen.say("\n".join(dict.fromkeys(f"Kept in {note.path.parent}" for note in notes)), "dim")
    elif _agrees("\n".join(["Delete these?", *(f"  {note.path}" for note in notes)])):
        for note in notes:
            note.path.unlink(missing_ok=True)
        screen.say("Cleared.")
    else:
        screen.say("Nothing was cleared.")


def save(assistant: Assistant, screen: Screen, name: str) -> None:
    chat = assistant.chat
    name = name or time.strftime("chat-%Y%m%d-%H%M%S")
    path = chat.caller.folder / os.path.expanduser(name.removesuffix(".chat") + ".chat")
    if os.path.lexists(path):
        raise CribError(Problem("already exists", path, fix="Give another name."))
    if not chat.transcript.entries:
        raise CribError("there is nothing to save yet")
    files.write_atomic(path, files.read_bytes(assistant.saved.file), private=True)
    screen.say(f"Saved to {os.path.relpath(path, chat.caller.folder)}")


def _agrees(question: str) -> bool:
    return terminal.prompt(visible(question), offers_always=False) == "yes"
