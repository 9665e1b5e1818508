"""Searches of the web and of the news."""
