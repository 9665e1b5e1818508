"""Share prices and exchange rates."""
