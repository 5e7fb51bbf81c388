"""The built-in commands, whose names no skill may take. Each is a function of that name in `commands`."""

COMMANDS = {
    "help": ("", "Show this"),
    "exit": ("", "Leave; so does Ctrl-D"),
    "clear": ("", "Start a new conversation"),
    "context": ("", "Show tokens by category, and the cost so far"),
    "compact": ("[FOCUS]", "Put a summary in place of the older messages"),
    "uncompact": ("", "Bring those messages back"),
    "undo": ("", "Take back the last turn's file edits"),
    "model": ("[NAME]", "Show or change the model"),
    "agent": ("[NAME|off]", "List the agents, or become one"),
    "stream": ("", "Show replies as they come, or only whole"),
    "verbose": ("", "Show calls, results and reasoning in full, or not"),
    "trust": ("[TOOL...|off]", "Let tools run without asking, until you leave"),
    "sandbox": ("", "Run tools in a sandbox, or not"),
    "skills": ("", "List the skills"),
    "install": ("NAME [URL]", "Install a skill from a marketplace"),
    "memory": ("[clear [SCOPE]]", "Show or clear memory: user, project or both"),
    "save": ("[FILE]", "Copy the conversation to a .chat file"),
}
