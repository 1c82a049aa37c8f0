"""Times TIK kernels, with every check on, against plain NumPy on the same machine.

Each figure is the best of several runs, in CPU time, and results are compared with NumPy's.
"""

import argparse
import re
import resource
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from cpu_time import best_seconds

from opbuild.model.soc import ChipTable
from opbuild.sim import Kernel
from opbuild.sim.kernel import Array
from opbuild.sim.tbe import tik
from opbuild.sim.tbe.build_context import BuildContext, current_build

CORES = 32
MEBI = 1 << 20
random = np.random.default_rng(0)


@contextmanager
def tracing(
    dtype: str, length: int, atomic: bool = False
) -> Iterator[tuple[tik.Tik, tik.Tensor, tik.Tensor, tik.Tensor]]:
    """Gives an instance and the tensors x, y and z of a kernel that computes z from x and y."""
    chip = ChipTable().find("Ascend910A")
    assert chip is not None
    current_build.set(BuildContext(chip))
    t = tik.Tik()
    x, y = (t.Tensor(dtype, (length,), tik.scope_gm, name) for name in "xy")
    z = t.Tensor(dtype, (length,), tik.scope_gm, "z", is_atomic_add=atomic)
    yield t, x, y, z
    t.BuildCCE("kernel", [x, y], [z])


def tiled_add(
    dtype: str, length: int, tile_bytes: int, by_scalars: bool = False, declared: int = 0
) -> Kernel:
    tile, blocks = tile_bytes // np.dtype(dtype).itemsize, tile_bytes // 32
    cores = min(CORES, length // tile)
    with (
        tracing(dtype, declared or length) as (t, x, y, z),
        t.for_range(0, cores, block_num=cores) as core,
    ):
        left, right, total = (t.Tensor(dtype, (tile,), tik.scope_ubuf, name) for name in "abc")
        with t.for_range(0, length // cores // tile) as i:
            start = core * (length // cores) + i * tile
            t.data_move(left, x[start], 0, 1, blocks, 0, 0)
            t.data_move(right, y[start], 0, 1, blocks, 0, 0)
            if by_scalars:
                with t.for_range(0, tile) as j:
                    first, second = (t.Scalar(dtype, init_value=ub[j]) for ub in (left, right))
                    total[j].set_as(first + second)
            else:
                t.vec_add(tile * 8 // blocks, total, left, right, blocks // 8, 8, 8, 8)
            t.data_move(z[start], total, 0, 1, blocks, 0, 0)
    return current_build.get().kernels[0]


def natural_add(length: int, atomic: bool = False) -> Kernel:
    """As authors write it: a Scalar offset, double buffering, and a tail under a branch."""
    tile, share = 8192, -(-length // CORES // 8) * 8
    with (
        tracing("float32", length, atomic) as (t, x, y, z),
        t.for_range(0, CORES, block_num=CORES) as core,
    ):
        count, start = (t.Scalar("int32", init_value=value) for value in (share, core * share))
        with t.if_scope(core == CORES - 1):
            count.set_as(length - (CORES - 1) * share)

        def add_tile(elements: Any) -> None:
            left, right = (t.Tensor("float32", (tile,), tik.scope_ubuf, name) for name in "ab")
            blocks = (elements + 7) // 8
            t.data_move(left, x[start], 0, 1, blocks, 0, 0)
            t.data_move(right, y[start], 0, 1, blocks, 0, 0)
            t.vec_add(64, left, left, right, (elements + 63) // 64, 8, 8, 8)
            t.set_atomic_add(int(atomic))
            t.data_move(z[start], left, 0, 1, blocks, 0, 0)
            t.set_atomic_add(0)

        with t.for_range(0, (count + tile - 1) // tile, thread_num=2) as i:
            with t.if_scope(i < count // tile):
                add_tile(tile)
            with t.else_scope():
                add_tile(count % tile)
            start.set_as(start + tile)
    return current_build.get().kernels[0]


def running_sum(length: int) -> Kernel:
    """Each iteration needs the one before it."""
    with tracing("float32", length) as (t, x, _, z):
        row, total = (t.Tensor("float32", (64,), tik.scope_ubuf, name) for name in "ab")
        t.vec_dup(64, total, 0, 1, 8)
        with t.for_range(0, length // 64) as i:
            t.data_move(row, x[i * 64], 0, 1, 8, 0, 0)
            t.vec_add(64, total, row, total, 1, 8, 8, 8)
            t.data_move(z[i * 64], total, 0, 1, 8, 0, 0)
    return current_build.get().kernels[0]


def operands(dtype: str, length: int) -> list[Array]:
    x, y = (random.random(length, np.float32).astype(dtype, copy=False) for _ in range(2))
    return [x, y, np.ones(length, dtype)]


def simulated_seconds(kernel: Kernel, x: Array, y: Array, z: Array, runs: int = 5) -> float:
    assert kernel.run([x, y], [z]).findings == ()
    return best_seconds(lambda: kernel.run([x, y], [z]), runs)


def against_add(kernel: Kernel, x: Array, y: Array, z: Array, may_have_notes: bool = False) -> str:
    expected = x + y
    result = kernel.run([x, y], [z])
    assert not (result.errors if may_have_notes else result.findings)
    assert np.array_equal(z, expected)
    simulated = best_seconds(lambda: kernel.run([x, y], [z]))
    plain = best_seconds(lambda: np.add(x, y, out=z))
    times = f"{simulated * 1e3:.1f} ms against {plain * 1e3:.2f}"
    return f"{simulated / plain:6.1f} x NumPy   ({times})"


def add(dtype: str, length: int, tile_bytes: int, by_scalars: bool = False) -> str:
    return against_add(tiled_add(dtype, length, tile_bytes, by_scalars), *operands(dtype, length))


def ragged_add() -> str:
    """The last tile runs into the padding of all three tensors."""
    x, y, z = operands("float32", 16 * MEBI - 3)
    return against_add(tiled_add("float32", 16 * MEBI, 32768), x, y, z, may_have_notes=True)


def add_with_tails(atomic: bool) -> str:
    length = 16 * MEBI - 1003
    x, y, z = operands("float32", length)
    return against_add(natural_add(length, atomic), x, y, z, may_have_notes=True)


def add_in_place() -> str:
    x, y, _ = operands("float32", 16 * MEBI)
    return against_add(tiled_add("float32", 16 * MEBI, 32768), x, y, x)


def dependent_loop() -> str:
    length, calls = MEBI // 4, 100_000
    x, y, z = operands("float32", length)
    each = simulated_seconds(running_sum(length), x, y, z, runs=20) / (3 * length // 64)
    assert np.array_equal(z, x.reshape(-1, 64).cumsum(axis=0).ravel())
    a, b, c = operands("float32", 64)

    def small_adds() -> None:
        for _ in range(calls):
            np.add(a, b, out=c)

    plain = best_seconds(small_adds, runs=20) / calls
    return f"{each / plain:6.1f} np.add calls ({each * 1e6:.2f} us against {plain * 1e6:.2f})"


def small_kernel(cores: int) -> str:
    x, y, z = operands("float16", 128 * cores)
    seconds = simulated_seconds(tiled_add("float16", 128 * cores, 256), x, y, z, runs=20)
    return f"{seconds * 1e3:6.2f} ms"


def peak_memory() -> str:
    """In a process of its own, for a kernel that declares 1 GiB tensors."""
    command = [sys.executable, __file__, "--measure-memory"]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.rstrip()


def measure_memory() -> None:
    length = 16 * MEBI
    x, y, z = operands("float32", length)
    kernel = tiled_add("float32", length, 256, declared=256 * MEBI)
    assert kernel.run([x, y], [z]).findings == ()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(f"{peak / 1e6:6.0f} MB for {3 * x.nbytes / 1e6:.0f} MB of tensors")


WORK: dict[str, Callable[[], str]] = {
    "peak memory": peak_memory,
    "16M float32 add, 32 KB tiles": partial(add, "float32", 16 * MEBI, 32768),
    "the same with a ragged end": ragged_add,
    "the same with tails under a branch": partial(add_with_tails, atomic=False),
    "the same into an atomic output": partial(add_with_tails, atomic=True),
    "the same in place": add_in_place,
    "16M float16 add, 32 KB tiles": partial(add, "float16", 16 * MEBI, 32768),
    "16M float32 add, 4 KB tiles": partial(add, "float32", 16 * MEBI, 4096),
    "16M float32 add, 256 B tiles": partial(add, "float32", 16 * MEBI, 256),
    "1M float32 scalar loop, 32 KB tiles": partial(add, "float32", MEBI, 32768, True),
    "1M float32 scalar loop, 4 KB tiles": partial(add, "float32", MEBI, 4096, True),
    "dependent loop, per instruction": dependent_loop,
    "small kernel on 2 cores": partial(small_kernel, 2),
    "small kernel on 32 cores": partial(small_kernel, 32),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-k", "--filter", default="", help="a regular expression for the rows")
    parser.add_argument("--measure-memory", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure_memory:
        measure_memory()
        return
    for name, work in WORK.items():
        if re.search(options.filter, name):
            print(f"{name:38}{work()}", flush=True)


if __name__ == "__main__":
    main()
