"""An agent as a tool: `agent:NAME` in a `tools.txt`."""

from toolcrib.chat.conversation import Conversation, Options
from toolcrib.chat.events import final_text
from toolcrib.crib import Crib
from toolcrib.runtime.caller import Caller
from toolcrib.spec import Json, Result, Tool


def answer(crib: Crib, tool: Tool, arguments: Json, caller: Caller) -> Result:
    """The agent starts afresh, and its calls meet the same approval as this one."""
    inner = caller._replace(depth=caller.depth + 1)
    chat = Conversation(crib, inner, options=Options(agent=tool.details["agent"]))
    return Result(final_text(chat.send("", arguments["prompt"])))
