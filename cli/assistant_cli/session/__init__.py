"""From the options of a command to an agent and its question."""
