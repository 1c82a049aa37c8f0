"""The report on a network."""
