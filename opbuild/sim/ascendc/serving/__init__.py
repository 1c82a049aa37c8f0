"""Launches a compiled kernel, and serves its calls on the machine."""
