"""Each public function of this file is a tool of the agent."""

import os
import platform


# @meta read-only
# @meta example {"greeting": "Ahoy"} => Ahoy,
def greet(greeting: str = "Hello") -> str:
    """Greet the user by name.

    Args:
        greeting: The word to greet them with.
    """
    return f"{greeting}, {os.environ.get('LLM_AGENT_VAR_USERNAME', 'friend')}!"


# @meta read-only
# @meta example {} => processors
def get_sysinfo() -> dict[str, str | int | None]:
    """Describe this machine: its operating system, architecture and number of processors."""
    return {
        "system": platform.system(),
        "release": platform.release(),
        "architecture": platform.machine(),
        "processors": os.cpu_count(),
    }
