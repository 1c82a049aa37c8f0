"""The one way to run an operator: choose a kernel, tile, convert and launch."""
