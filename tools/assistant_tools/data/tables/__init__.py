"""Files as tables: finds the rows in them, and what kind of value each column holds."""
