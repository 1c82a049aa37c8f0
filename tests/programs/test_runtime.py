"""AscendCL calls and <<<...>>> launches: right programs pass, and each fault has its finding."""

import signal

import pytest

from tests.programs.running import Scenarios

PROGRAM = Scenarios("runtime.asc", "second_kernel.asc")
SYNC = "call aclrtSynchronizeStream first"
EVENT = "they are in two streams, so order them with an event"


def test_right_programs_have_no_finding():
    names = (
        "one_stream",
        "empty_buffers",
        "user_workspace",
        "default_stream_and_device_copy",
        "two_streams_with_an_event",
        "two_streams_with_a_half_each",
        "host_waits_for_an_event",
        "polling",
        "async_copy_to_plain_memory",
        "host_uses_what_no_copy_writes",
        "fills_and_empty_copies",
        "garbage_that_is_replaced",
        "scalar_arguments",
        "kernel_in_another_file",
        "errors_of_calls",
        "many_allocations",
    )
    assert PROGRAM.findings(*names, status=0) == []


def test_out_of_bounds():
    in_kernels = "kernel_reads_too_much", "kernel_writes_too_much"
    assert PROGRAM.findings(*in_kernels, "copy_past_device_memory", "copy_past_host_memory") == [
        "<load>: error[out-of-bounds]: reads bytes 0 to 12287 of x, which has 8192 bytes (core 0); "
        "in the launch at <launch>",
        "<store>: error[out-of-bounds]: writes bytes 1024 to 9215 of y, which has 8192 bytes "
        "(core 0); in the launch at <launch>",
        "<here>: error[out-of-bounds]: aclrtMemcpy gets bytes 4 to 8195 of x, which has 8192 bytes",
        "<here>: error[out-of-bounds]: aclrtMemcpy gets bytes 4 to 8195 of host memory with 8192 "
        "bytes",
    ]


def test_use_after_free():
    assert PROGRAM.findings("launch_after_free", "copy_after_free", "double_free") == [
        "<launch>: error[use-after-free]: argument 1 of the launch gets x (freed at <free>)",
        "<here>: error[use-after-free]: aclrtMemcpy gets x (freed at <free>)",
        "<free>: error[use-after-free]: aclrtFree gets x (freed at <free>)",
    ]


def test_the_host_does_not_wait():
    names = "copy_before_sync", "free_before_sync", "host_memory_freed_before_sync"
    assert PROGRAM.findings(*names) == [
        "<fetch>: error[missing-sync]: aclrtMemcpy uses y while the launch at <launch> may still "
        f"write it; {SYNC}",
        "<free>: error[missing-sync]: aclrtFree uses x while the launch at <launch> may still "
        f"read it; {SYNC}",
        "<here>: error[missing-sync]: aclrtFreeHost gets memory that aclrtMemcpyAsync may still "
        f"read; {SYNC}",
    ]


def test_nothing_orders_two_streams():
    names = "two_streams_without_an_event", "event_before_the_launch", "host_memory_in_two_streams"
    assert PROGRAM.findings(*names, "sync_of_another_stream") == [
        "<launch>: error[missing-sync]: the launch uses y while the launch at <launch> may still "
        f"write it; {EVENT}",
        "<async fetch>: error[missing-sync]: aclrtMemcpyAsync uses y while the launch at <launch> "
        f"may still write it; {EVENT}",
        "<async send>: error[missing-sync]: aclrtMemcpyAsync uses host memory while "
        f"aclrtMemcpyAsync at <async fetch> may still write it; {EVENT}",
        "<fetch>: error[missing-sync]: aclrtMemcpy uses y while the launch at <launch> may still "
        f"write it; {SYNC}",
    ]


def test_the_host_reads_what_an_async_copy_still_fills():
    assert PROGRAM.run("host_reads_before_sync").findings == [
        "<host read>: error[missing-sync]: host code touches memory that aclrtMemcpyAsync at "
        f"<async fetch> may still write; {SYNC}"
    ]


def test_the_host_changes_what_an_async_copy_still_reads():
    assert PROGRAM.run("host_writes_before_sync").findings == [
        "<here>: error[missing-sync]: host code touches memory that aclrtMemcpyAsync at "
        f"<async send> may still read; {SYNC}"
    ]


def test_bad_arguments():
    messages = {
        "host_pointer_in_a_launch": (
            "argument 1 of the launch needs device memory, and gets memory of the host"
        ),
        "destroyed_stream": "the stream was never created, or has been destroyed",
        "free_in_the_middle": "aclrtFree gets byte 64 of x, and not its start",
        "count_above_its_limit": "aclrtMemcpy gets a count of 16, above its limit of 8",
        "allocation_of_nothing": "aclrtMalloc does not take the size 0",
        "async_copy_within_the_host": "aclrtMemcpyAsync does not take ACL_MEMCPY_HOST_TO_HOST",
    }
    found = [each.partition(": error[bad-argument]: ")[2] for each in PROGRAM.findings(*messages)]
    assert found == list(messages.values())


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("host_reads_device_memory", "host code touches x, which is device memory"),
        ("null_pointer", "SIGSEGV: invalid memory access"),
    ],
)
def test_a_crash_of_the_host(name, message):
    run = PROGRAM.run(name)
    assert (run.status, run.findings) == (
        128 + signal.SIGSEGV,
        [f"<here>: error[crash]: {message}"],
    )


def test_abort():
    run = PROGRAM.run("abort_call")
    assert run.status == 128 + signal.SIGABRT
    assert run.findings == ["<here>: error[crash]: SIGABRT: aborted"]


def test_garbage_that_reaches_the_host():
    unwritten, copied = PROGRAM.findings("input_never_written", "garbage_through_a_device_copy")
    assert unwritten.startswith("<load>: error[uninitialized]: reads byte 0 of z, which was never")
    assert unwritten.endswith("aclrtMemcpy at <fetch> takes that garbage from y")
    assert copied.startswith("<compute>: error[uninitialized]: reads byte 4096 of buffer")
    assert copied.endswith("aclrtMemcpy at <fetch> takes that garbage from z")


def test_warnings_and_notes_do_not_fail_the_run():
    assert PROGRAM.findings("half_an_output", "wrong_kind_of_copy", "elapsed_time", status=0) == [
        "<fetch>: warning[unwritten-output]: aclrtMemcpy takes 4096 bytes of y that nothing has "
        "written",
        "<here>: warning[bad-argument]: aclrtMemcpy gets ACL_MEMCPY_HOST_TO_DEVICE, but its "
        "addresses make the copy DEVICE_TO_HOST",
        "<here>: note[stand-in]: the simulator keeps no time, so aclrtEventElapsedTime gives NaN",
    ]


def test_what_is_not_modelled_stops_the_program():
    run = PROGRAM.run("wait_before_the_record")
    assert (run.status, run.output) == (1, "")
    assert (run.report["exit_status"], run.report["launches"]) == (None, 1)
    assert run.findings == [
        "<here>: error[unsupported]: a wait for an event that has yet to be recorded is not "
        "modelled"
    ]
