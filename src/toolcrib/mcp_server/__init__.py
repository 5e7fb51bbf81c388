"""A crib over MCP."""
