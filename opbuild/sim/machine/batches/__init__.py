"""Runs one instruction for many cores or loop iterations at once."""
