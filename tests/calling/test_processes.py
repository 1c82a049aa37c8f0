"""The caller's process is safe from its kernels, its threads and its forks."""

import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import opbuild
from tests.projects import write_files
from tests.testing.updating_kernels import store_files

X = np.ones(8, np.float16)
# Its output is large enough to stay in shared memory.
LARGE = np.ones(2**18, np.float16)


def misbehave(project, statement):
    """The kernel runs the statement if its factor is 7."""
    lines = f"import ctypes, os, time\n    if factor == 7: {statement}\n    data ="
    project.replace("operators/scale/scale.py", "data =", lines)


def run_script(project, script):
    start = "import os, numpy as np, opbuild\nops = opbuild.load()\nx = np.ones(2**18, 'f2')\n"
    project.write("script.py", script)
    command = [sys.executable, "-X", "dev", "-"]
    text = start + project.read("script.py")
    return subprocess.run(command, input=text, cwd=project.root, capture_output=True, text=True)


def processes_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            found += [int(process.name)] * ((process / "cwd").readlink() == folder)
    return found


def wait_until_none_is_in(folder):
    deadline = time.monotonic() + 30
    while processes_in(folder) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert processes_in(folder) == []


@pytest.mark.parametrize("statement", ["ctypes.string_at(0)", "os.abort()", "os._exit(0)"])
def test_a_crash_raises(project, ops, statement):
    misbehave(project, statement)
    with pytest.raises(opbuild.KernelError) as caught:
        ops.ScaleOp(X, 7)
    assert [finding.code for finding in caught.value.findings] == ["crash"]
    assert ops.ScaleOp(X, 3)[0] == 3


def test_an_abort_in_cpp_raises(project, ops):
    write_files(project.root, store_files("aicpu"))
    kernel = "operators/aicpu/store_aicpu.cpp"
    project.replace(kernel, "cache[i] = x[i];", "if (x[0]) abort();")
    ones, zeros = np.ones(8, np.float32), np.zeros(8, np.float32)
    with pytest.raises(opbuild.KernelError, match=rf"{kernel}:11: error\[crash\]"):
        ops.StoreAicpu(ones, zeros)
    assert not ops.StoreAicpu(zeros, ones).any()


def test_a_hang_raises(project):
    misbehave(project, "time.sleep(1000)")
    with opbuild.load(project.root, timeout=3) as ops:
        assert [finding.code for finding in ops.ScaleOp.run(X, 7).findings] == ["timeout"]
        assert processes_in(project.root) == []


def test_ctrl_c_ends_the_kernel(project):
    misbehave(project, f"os.kill(os.getppid(), {signal.SIGINT:d}); time.sleep(1000)")
    script = """
    import signal
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        ops.ScaleOp(x, 7)
    except KeyboardInterrupt:
        print(ops.ScaleOp(x, 3)[0])
    """
    finished = run_script(project, script)
    assert (finished.stdout, finished.stderr) == ("3.0\n", "")


def test_the_worker_ends_with_a_caller_that_is_killed(project):
    misbehave(project, f"os.kill(os.getppid(), {signal.SIGKILL:d}); time.sleep(1000)")
    assert run_script(project, "ops.ScaleOp(x, 7)").returncode == -signal.SIGKILL
    wait_until_none_is_in(project.root)


def test_the_worker_ends_with_its_last_user(project):
    scale = opbuild.load(project.root).ScaleOp
    assert scale(X)[0] == 2 and len(processes_in(project.root)) == 1
    del scale
    assert processes_in(project.root) == []


def test_a_worker_that_died_between_calls_is_replaced(project, ops):
    ops.ScaleOp(X)
    [worker] = processes_in(project.root)
    os.kill(worker, signal.SIGKILL)
    os.waitid(os.P_PID, worker, os.WEXITED | os.WNOWAIT)
    assert ops.ScaleOp(X)[0] == 2


def test_threads(ops):
    def call(number):
        return ops.ScaleOp((LARGE if number % 2 else X) * np.float16(number))

    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(call, range(100)))
    assert [np.unique(y).tolist() for y in results] == [[2 * number] for number in range(100)]


def test_a_view_keeps_its_output_s_memory(ops):
    view = ops.ScaleOp(LARGE)[5:].reshape(1, -1).T
    for _ in range(4):
        ops.ScaleOp(LARGE, 3)
    assert (view == 2).all()


def test_memory_is_used_again_and_descriptors_are_bounded(ops):
    ops.ScaleOp(LARGE)
    before = len(os.listdir("/proc/self/fd"))
    for _ in range(10):
        ops.ScaleOp(LARGE)
    assert len(os.listdir("/proc/self/fd")) <= before + 2
    kept = [ops.ScaleOp(LARGE) for _ in range(200)]
    assert len(os.listdir("/proc/self/fd")) < before + 100
    assert len({y.ctypes.data for y in kept}) == len(kept)


def test_after_a_fork_each_process_has_its_own_outputs_and_worker(project):
    script = """
    written, dropped = ops.ScaleOp(x), ops.ScaleOp(x)
    wait, go = os.pipe()
    if os.fork() == 0:
        written[:] = 9
        os.read(wait, 1)
        print(np.unique(dropped), np.unique(ops.ScaleOp(x, 5)), flush=True)
        raise SystemExit
    del dropped
    later = [ops.ScaleOp(x, 3) for _ in range(4)]
    os.write(go, b"!")
    os.wait()
    print(np.unique(written), np.unique(later), np.unique(ops.ScaleOp(x, 4)))
    """
    finished = run_script(project, script)
    assert finished.stdout == "[2.] [5.]\n[2.] [3.] [4.]\n", finished.stderr
    assert "ResourceWarning" not in finished.stderr
    wait_until_none_is_in(project.root)


def test_a_pool_of_processes(project):
    script = """
    import multiprocessing
    ops.ScaleOp(x)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(np.unique(pool.map(ops.ScaleOp, [x, 2 * x])))
    """
    finished = run_script(project, script)
    assert finished.stdout == "[2. 4.]\n", finished.stderr
    wait_until_none_is_in(project.root)


def test_errors_pickle(ops):
    with pytest.raises(opbuild.KernelError) as caught:
        ops.ScaleOp(X.astype(np.int8))
    assert pickle.loads(pickle.dumps(caught.value)).findings == caught.value.findings


def test_importing_opbuild_stays_light():
    program = "import sys, opbuild; print([m for m in sys.modules if m[:3] in ('num', 'opb')])"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "['opbuild']\n"
