"""Tools from MCP servers, through the official SDK, which loads only when a server has to start."""
