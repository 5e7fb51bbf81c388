"""The MCP clients, and where each keeps a user's servers."""

import sys
from pathlib import Path

from toolcrib.crib.clients import toml_text
from toolcrib.crib.clients.mcp_client import McpClient
from toolcrib.system.home import Env, home_dir


def _folder(env: Env, variable: str, usual: str = "") -> Path:
    return Path(env.get(variable) or home_dir(env) / usual).absolute()


def _settings_folder(env: Env) -> Path:
    if sys.platform == "darwin":
        return home_dir(env) / "Library/Application Support"
    return _folder(env, "XDG_CONFIG_HOME", ".config")


CLAUDE_DESKTOP = McpClient(
    "Claude Desktop",
    lambda env: _settings_folder(env) / "Claude/claude_desktop_config.json",
    # Started from the Dock, it knows nothing of the shell's PATH, where node and the tools' programs are.
    variables=("PATH",),
)
CLAUDE_CODE = McpClient(
    "Claude Code", lambda env: _folder(env, "CLAUDE_CONFIG_DIR") / ".claude.json", extras={"type": "stdio"}
)
CURSOR = McpClient("Cursor", lambda env: home_dir(env) / ".cursor/mcp.json", extras={"type": "stdio"})
VSCODE = McpClient(
    "VS Code",
    # Copilot's file, which the editor reads too. It has deprecated the `mcp.json` in its own profile.
    lambda env: _folder(env, "COPILOT_HOME", ".copilot") / "mcp-config.json",
    extras={"type": "stdio", "tools": ["*"]},
)
CODEX = McpClient(
    "Codex", lambda env: _folder(env, "CODEX_HOME", ".codex") / "config.toml", section="mcp_servers", syntax=toml_text
)
GEMINI = McpClient("Gemini CLI", lambda env: _folder(env, "GEMINI_CLI_HOME") / ".gemini/settings.json")
