"""The front ends for TBE's Python kernels, TIK and the DSL, and the modules that they import."""
