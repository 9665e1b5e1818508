"""Workflows: steps from a YAML file, run through the same dispatcher and loop, and recorded by DBOS."""
