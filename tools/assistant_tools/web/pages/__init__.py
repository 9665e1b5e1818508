"""Fetching a page, and reading it as Markdown."""
