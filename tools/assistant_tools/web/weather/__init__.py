"""The weather at a named place."""
