"""The chip's arithmetic, as functions of arrays."""
