"""Outside MCP servers as tools.

A build and a call both reach a server through `service`, the worker that holds the connections. Only it loads the SDK.
"""

from toolcrib.bridge.discovery import discover

__all__ = ["discover"]
