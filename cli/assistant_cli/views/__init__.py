"""Ways of showing a turn's events."""
