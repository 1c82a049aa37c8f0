"""Each case runs in a process of its own, since pytest's threads would rule forking out."""

import subprocess
import sys
from textwrap import dedent

PRELUDE = """\
import os, select, signal
from opbuild.parallel import forked_map

MAIN = os.getpid()
helper_started, signal_start = os.pipe()


def in_helper():
    "The main process waits here for a helper, so that both are sure to get work."
    if os.getpid() != MAIN:
        os.write(signal_start, b".")
        return True
    select.select([helper_started], [], [])
    return False
"""


def output_of(program):
    """Returns only when every process that shares the output has ended."""
    command = [sys.executable, "-c", PRELUDE + dedent(program)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False).stdout


def test_values_come_in_order_from_several_processes():
    assert output_of("""
        def padded(number):
            return number, in_helper(), bytes(300_000 * (number % 50 == 0))

        with forked_map(padded, range(1001), jobs=4) as values:
            numbers, places, _ = zip(*values)
        print(numbers == tuple(range(1001)), any(places))
    """).split() == ["True", "True"]


def test_few_items_start_no_helper():
    assert output_of("""
        with forked_map(lambda _: os.getpid(), range(63), jobs=4) as values:
            try:
                os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                print(set(values) == {MAIN})
    """).split() == ["True"]


def test_a_helper_that_dies_costs_only_time():
    assert output_of("""
        def fatal_in_helper(number):
            if in_helper():
                os.kill(os.getpid(), signal.SIGKILL)
            return number

        with forked_map(fatal_in_helper, range(200), jobs=3) as values:
            print(list(values) == list(range(200)))
    """).split() == ["True"]


def test_a_helpers_exception_is_raised_here_and_no_helper_is_left():
    assert output_of("""
        def refuse_the_first(number):
            in_helper()
            if number == 0:
                raise KeyError(number)

        try:
            with forked_map(refuse_the_first, range(200), jobs=2) as values:
                in_helper()
                list(values)
        except KeyError as error:
            print("raised", error)
        try:
            os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            print("alone")
    """).split() == ["raised", "0", "alone"]


def test_of_several_failures_the_first_is_raised():
    assert output_of("""
        def refuse(number):
            raise KeyError(number)

        try:
            with forked_map(refuse, range(200), jobs=2) as values:
                os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
                list(values)
        except KeyError as error:
            print(error)
    """).split() == ["0"]


def test_helpers_do_not_keep_the_run_lock(tmp_path):
    assert output_of(f"""
        import pathlib
        from opbuild.store.lock import RunLock

        def holds_lock(_):
            links = pathlib.Path("/proc/self/fd").iterdir()
            return in_helper(), file in [link.resolve() for link in links]

        file = pathlib.Path({str(tmp_path / "lock")!r})
        lock = RunLock(file, print)
        with forked_map(holds_lock, range(200), jobs=2) as values:
            in_helper()
            print(*{{holds for is_helper, holds in values if is_helper}}, holds_lock(0)[1])
    """).split() == ["False", "True"]


def test_helpers_end_when_the_main_process_is_killed():
    assert output_of("""
        with forked_map(lambda _: bytes(2**21), range(200), jobs=4):
            print("started", flush=True)
            os.kill(MAIN, signal.SIGKILL)
    """).split() == ["started"]


def test_an_ignored_child_signal_does_no_harm():
    assert output_of("""
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        with forked_map(abs, range(200), jobs=2) as values:
            total = sum(values)
        print(total)
    """).split() == ["19900"]
