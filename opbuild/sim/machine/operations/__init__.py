"""What instructions are built from, and the table in which they are declared."""
