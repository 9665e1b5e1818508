"""Tool calling for a small model, in steps that each ask one easy thing, with checks on what it writes."""
