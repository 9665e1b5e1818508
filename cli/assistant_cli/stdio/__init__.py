"""Standard input and output, and the controlling terminal, as plain text."""
