"""Runs test cases in the simulator, and judges their results."""
