"""Times the Ascend C front end against NumPy, and from saving a kernel to its verdict.

    python benchmarks/ascendc_speed.py

Ratios are of CPU time, the best of several runs in turn with NumPy, with every check on.
load_speed.py has the figures for float32.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from turns import best_in_turns

from opbuild.model.soc import ChipTable
from opbuild.native.cache import CompileCache
from opbuild.sim.ascendc import KernelSource, Parameter, build_ascendc_kernel

EXAMPLES = Path(__file__).resolve().parents[1]
CALLS = 100_000
LARGE = 4 << 20
CORES = 32

KERNEL = """
#include "kernel_operator.h"
using namespace AscendC;

extern "C" __global__ __aicore__ void timed(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR,
                                            GM_ADDR tiling) {
  using T = DTYPE_X;
  const int64_t tile = ((__gm__ int64_t *)tiling)[0], rounds = ((__gm__ int64_t *)tiling)[1];
  const int64_t first = GetBlockIdx() * tile * rounds;
  GlobalTensor<T> left, right, result;
  left.SetGlobalBuffer((__gm__ T *)x + first);
  right.SetGlobalBuffer((__gm__ T *)y + first);
  result.SetGlobalBuffer((__gm__ T *)z + first);
  TPipe pipe;
  TQue<TPosition::VECIN, 2> lefts, rights;
  TQue<TPosition::VECOUT, 2> sums;
  pipe.InitBuffer(lefts, 2, tile * sizeof(T));
  pipe.InitBuffer(rights, 2, tile * sizeof(T));
  pipe.InitBuffer(sums, 2, tile * sizeof(T));
  for (int64_t round = 0; round < (TILING_KEY_IS(0) || TILING_KEY_IS(3) ? rounds : 1); ++round) {
    auto a = lefts.AllocTensor<T>(), b = rights.AllocTensor<T>(), c = sums.AllocTensor<T>();
    DataCopy(a, left[round * tile], tile);
    DataCopy(b, right[round * tile], tile);
    lefts.EnQue(a);
    rights.EnQue(b);
    a = lefts.DeQue<T>();
    b = rights.DeQue<T>();
    if (TILING_KEY_IS(3)) Exp(a, a, tile);
    Add(c, a, b, tile);
    if (TILING_KEY_IS(1)) for (int64_t i = 0; i < rounds; ++i) Add(c, a, b, tile);
    if (TILING_KEY_IS(2)) for (int64_t i = 0; i < rounds; ++i) c.SetValue(1, a.GetValue(i & 31));
    lefts.FreeTensor(a);
    rights.FreeTensor(b);
    sums.EnQue(c);
    c = sums.DeQue<T>();
    DataCopy(result[round * tile], c, tile);
    sums.FreeTensor(c);
  }
}
"""
CALLS_PER_TILE = 16
# The kernel's tiling keys.
TILES, ADDS, SCALARS, TILES_WITH_EXP = range(4)


def kernel_run(
    root: Path, dtype: str, key: int, tile: int, rounds: int, cores: int = 1
) -> Callable[[], None]:
    tensors = [Parameter(name, dtype) for name in "xyz"]
    source = KernelSource(root / "timed.cpp", "timed", tensors[:2], tensors[2:])
    chip = ChipTable().find("ascend910b")
    assert chip is not None
    kernel = build_ascendc_kernel(CompileCache(root / "cache", root), source, chip)
    x, y, z = operands(dtype, tile * (rounds * cores if key in (TILES, TILES_WITH_EXP) else 1))

    def run() -> None:
        tiling = [np.array([tile, rounds])]
        result = kernel.run([x, y], [z], tiling, tiling_key=key, block_dim=cores)
        assert not result.findings, result.findings

    return run


def operands(dtype: str, size: int) -> list[np.ndarray]:
    return [np.random.default_rng(seed).uniform(-1, 1, size).astype(dtype) for seed in range(3)]


def time_calls(root: Path) -> None:
    (root / "timed.cpp").write_text(KERNEL)
    x, y, z = operands("float32", 64)

    def add_often() -> None:
        for _ in range(CALLS):
            np.add(x, y, out=z)

    for label, key, rounds, calls in (
        ("Add of 64 elements", ADDS, CALLS, CALLS),
        ("a call of a tile loop", TILES, CALLS // CALLS_PER_TILE, CALLS),
        ("GetValue or SetValue", SCALARS, 20 * CALLS, 40 * CALLS),
    ):
        run = kernel_run(root, "float32", key, 64, rounds)
        ours, plain = best_in_turns(run, add_often, clock=time.thread_time, runs=7)
        print(f"{label}: {ours / calls * 1e6:.3f} us, {ours / calls / plain * CALLS:.2f} x np.add")


def time_large_tensors(root: Path) -> None:
    (root / "timed.cpp").write_text(KERNEL)
    formulas = {
        TILES: ("x + y", np.add),
        TILES_WITH_EXP: ("exp(x) + y", lambda x, y: np.exp(x) + y),
    }
    for dtype, key, tile in (
        ("float16", TILES, 16384),
        ("float16", TILES_WITH_EXP, 16384),
        ("float16", TILES, 2048),
    ):
        (label, formula), (x, y, _) = formulas[key], operands(dtype, LARGE)
        run = kernel_run(root, dtype, key, tile, LARGE // tile // CORES, CORES)
        ours, plain = best_in_turns(run, partial(formula, x, y), clock=time.thread_time, runs=15)
        print(f"{label}, 4M {dtype} by {tile}: {ours * 1e3:.1f} ms, {ours / plain:.2f} x NumPy")


def time_verdict(root: Path) -> None:
    for name in ("opbuild.yaml", "dodo.py"):
        shutil.copy(EXAMPLES / name, root)
    folder = shutil.copytree(EXAMPLES / "operators/add_custom", root / "operators/add_custom")
    command = [sys.executable, "-m", "doit", "ut:add_custom", "soc=ascend910b", "variant=float16"]

    def save_and_test(edit: int) -> float:
        with (folder / "add_custom.cpp").open("a") as kernel:
            kernel.write(f"int edit{edit} = {edit};\n")
        started = time.perf_counter()
        subprocess.run(command, cwd=root, check=True, capture_output=True)
        return time.perf_counter() - started

    cold, *warm = map(save_and_test, range(6))
    print(f"first verdict: {cold:.2f} s; save to verdict: {min(warm):.2f} to {max(warm):.2f} s")


def main() -> None:
    for measure in (time_calls, time_large_tensors, time_verdict):
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch))


if __name__ == "__main__":
    main()
