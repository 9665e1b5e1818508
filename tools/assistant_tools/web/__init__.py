from assistant_core import Tool

TOOLS: list[Tool] = []
