"""Drawing a turn in a terminal."""
