"""Runs tests that were written for torch_npu. Importing this package imports no torch."""
