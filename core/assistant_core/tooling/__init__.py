"""From a typed function to a recorded result."""
