"""Every model, behind one protocol."""
