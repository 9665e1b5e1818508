"""The work of `assistant workflow`."""
