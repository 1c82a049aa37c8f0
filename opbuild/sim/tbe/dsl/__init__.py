"""The TBE DSL: each call adds a node to a tensor graph, which NumPy evaluates at each run."""
