"""The `assistant` command: everything that touches a terminal."""

__version__ = "0.1.0"
