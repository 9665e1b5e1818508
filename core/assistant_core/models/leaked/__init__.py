"""Tool calls that a model wrote as text, because its server did not parse them."""
