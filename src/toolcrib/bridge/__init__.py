"""Outside MCP servers as tools."""
