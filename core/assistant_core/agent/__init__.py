"""The loop, and the object that holds what it needs."""
