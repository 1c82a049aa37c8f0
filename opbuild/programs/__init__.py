"""Builds and runs a host program, whose AscendCL calls and launches go to the simulator.

The program has a process of its own. `runtime` is the thin layer that it links: each call becomes a
request, which `device` answers with the help of `memory`, `streams` and `aclnn`.
"""
