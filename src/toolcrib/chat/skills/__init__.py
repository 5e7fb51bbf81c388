"""Skills: folders of instructions that a person calls with `/NAME`, or that a model loads by itself.

    skills = Skills(folder, env)
    chat.options = Options(prepare=skills.prepare)
    try:
        events = list(chat.send("", skills.invoke("explain", "app.py")))
    finally:
        skills.end_turn()

A skill is in use from when it is loaded until the turn ends. For that long it narrows the tools. A community skill's
text is in the prompt for no longer, so a model never has both those words and the tools that they could misuse.
"""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from toolcrib.chat.prompt import Prompt
from toolcrib.chat.skills import finding, wording
from toolcrib.chat.skills.finding import Skill
from toolcrib.chat.skills.header import FILE
from toolcrib.chat.skills.narrowing import narrow
from toolcrib.crib import Crib
from toolcrib.models import Message
from toolcrib.runtime.caller import Caller
from toolcrib.spec import CribError, Json, Meta, Problem, Result, Tool, object_schema
from toolcrib.spec.problem import did_you_mean
from toolcrib.system.home import Env
from toolcrib.system.trees import Tree

__all__ = ["Skill", "Skills"]

_PARAMETERS = {
    "name": {"type": "string", "description": "The skill's name"},
    "arguments": {"type": "string", "description": "Its arguments in order, with quotes around any that has spaces"},
    "file": {"type": "string", "description": "One of its other files, to read instead of its instructions"},
}


class Skills:
    """The skills of one conversation. `reserved` has the names of the front end's own commands."""

    def __init__(self, folder: Path, env: Env = os.environ, reserved: Collection[str] = ()) -> None:
        self._folder, self._env, self._reserved = folder, env, reserved
        self._in_use: dict[str, Skill] = {}
        self._files: dict[str, Tree] = {}
        self.refresh()

    def refresh(self) -> None:
        self.found, self.problems = finding.find(self._folder, self._env, self._reserved)

    def invoke(self, name: str, arguments: str = "") -> str:
        """The message that `/NAME ARGUMENTS` stands for, to be sent as text."""
        return self._use(self._named(name, [skill for skill in self.found.values() if skill.for_user]), arguments)

    def prepare(self, prompt: Prompt) -> Prompt:
        """This must have the last word on a step's tools."""
        tools = prompt.tools
        for skill in self._in_use.values():
            tools = narrow(skill, tools)
        if offered := self._offered():
            schema, details = object_schema(_PARAMETERS, ["name"]), {"answer": self._answer}
            tool = Tool(wording.TOOL, wording.catalogue(offered), schema, Meta(), "function", Path(__file__))
            tools = {**tools, tool.name: tool._replace(details=details)}
        messages = [wording.withdrawn(message, self._in_use) for message in prompt.messages]
        return prompt._replace(messages=messages, tools=tools)

    def end_turn(self) -> None:
        self._in_use.clear()
        self._files.clear()

    def without_community(self, messages: Iterable[Message]) -> list[Message]:
        """For a summary, which will outlast the turn."""
        return [wording.withdrawn(message, {}) for message in messages]

    def _offered(self) -> list[Skill]:
        # The user's own skills lie outside the working folder, where a community skill may not read.
        is_confined = any(skill.level == "community" for skill in self._in_use.values())
        loadable = (s for s in self.found.values() if s.for_model and not (is_confined and s.origin == "user"))
        return list(({skill.name: skill for skill in loadable} | self._in_use).values())

    def _answer(self, crib: Crib, tool: Tool, arguments: Json, caller: Caller) -> Result:
        skill = self._named(arguments["name"], self._offered())
        return Result(self._use(skill, arguments.get("arguments", ""), arguments.get("file") or FILE))

    def _named(self, name: str, skills: list[Skill]) -> Skill:
        if skill := next((skill for skill in skills if skill.name.lower() == name.lower()), None):
            return skill
        if name in self.found:
            raise CribError(f"the skill {name} cannot be called in this way")
        fix = did_you_mean(name, (skill.name for skill in skills))
        raise CribError(Problem(f"there is no skill {name[:200]!r}", fix=fix))

    def _use(self, skill: Skill, arguments: str, path: str = FILE) -> str:
        """The files are read and judged once a turn, so no edit can come between the verdict and the text."""
        if skill.name in self._in_use:
            skill, tree = self._in_use[skill.name], self._files[skill.name]
        else:
            skill, tree = finding.load(skill.folder, skill.origin, self._env)
        text = wording.instructions(skill, tree, arguments) if path == FILE else wording.other_file(skill, tree, path)
        self.found[skill.name] = self._in_use[skill.name] = skill
        self._files[skill.name] = tree
        return text
