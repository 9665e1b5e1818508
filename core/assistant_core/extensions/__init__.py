"""Tools from elsewhere: the user's files, installed packages and MCP servers."""
