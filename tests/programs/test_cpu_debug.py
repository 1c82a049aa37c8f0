"""ICPU_RUN_KF, with memory from GmAlloc."""

from tests.programs.running import Scenarios

PROGRAM = Scenarios("cpu_debug.cpp")


def test_host_and_kernel_share_the_memory_and_the_tiling_key():
    names = "host_changes_memory_between_launches", "input_of_minus_ones"
    assert PROGRAM.findings(*names, status=0) == []


def test_faults():
    past_the_end, garbage = PROGRAM.findings("writes_too_much", "input_never_written")
    assert past_the_end.startswith("<store>: error[out-of-bounds]: writes bytes 1024 to 1279 of y")
    assert past_the_end.endswith("(core 3); in the launch at <launch>")
    assert garbage.startswith("<load>: warning[uninitialized]: reads byte 0 of y")
