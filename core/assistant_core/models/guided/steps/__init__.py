"""The requests: choose the tools, write their calls, answer."""
