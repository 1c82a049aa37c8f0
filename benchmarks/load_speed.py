"""Times Ascend C kernels through `opbuild.load` against NumPy, and measures their peak memory.

    python benchmarks/load_speed.py [--only speed memory] [--runs 20]

All is in float32, with every check on. Times are wall times, the best of several runs in turn
with NumPy. Memory is the sum of the peaks of all processes, so shared memory counts twice.
"""

import argparse
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from turns import best_in_turns

import opbuild
from opbuild.calling.specs import check_settings

EXAMPLES = Path(__file__).resolve().parents[1]
ELEMENTS = 4 << 20
TILES = (8192, 2048, 256)
ROWS = (2048, 512)
LARGE = (8192, 7168)
CHIPS = {"Ascend910B1": 48, "EightCores": 8}

SETTINGS = """\
vendor: timed
version: 1.0
socs: [ascend910b]
chips:
  EightCores: {like: Ascend910B1, ai_cores: 4, vector_cores: 8}
"""

ADD_SPEC = """\
op: TiledAdd
variants:
  T: [float32]
inputs:
  x: {dtype: T}
  y: {dtype: T, shape: x.shape}
attrs:
  tile: {type: int, default: 8192}
outputs:
  z: {dtype: T, shape: x.shape}
verify:
  - {check: x.size % tile == 0, message: the size must be whole tiles}
kernel: {mode: ascendc, file: tiled_add.cpp}
tiling:
  let:
    tiles: x.size // tile
    share: ceil_div(tiles, soc.cores)
  data: {tile: tile, tiles: tiles, share: share}
  block_dim: ceil_div(tiles, share)
"""

ADD_KERNEL = """\
#include "kernel_operator.h"
using namespace AscendC;

extern "C" __global__ __aicore__ void tiled_add(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR,
                                                GM_ADDR tiling) {
  GET_TILING_DATA(plan, tiling);
  const int64_t tile = plan.tile, first = GetBlockIdx() * plan.share;
  const int64_t end = first + plan.share < plan.tiles ? first + plan.share : plan.tiles;
  GlobalTensor<float> left, right, result;
  left.SetGlobalBuffer((__gm__ float *)x);
  right.SetGlobalBuffer((__gm__ float *)y);
  result.SetGlobalBuffer((__gm__ float *)z);
  TPipe pipe;
  TQue<TPosition::VECIN, 2> lefts, rights;
  TQue<TPosition::VECOUT, 2> sums;
  pipe.InitBuffer(lefts, 2, tile * sizeof(float));
  pipe.InitBuffer(rights, 2, tile * sizeof(float));
  pipe.InitBuffer(sums, 2, tile * sizeof(float));
  for (int64_t round = first; round < end; ++round) {
    auto a = lefts.AllocTensor<float>(), b = rights.AllocTensor<float>();
    auto c = sums.AllocTensor<float>();
    DataCopy(a, left[round * tile], tile);
    DataCopy(b, right[round * tile], tile);
    lefts.EnQue(a);
    rights.EnQue(b);
    a = lefts.DeQue<float>();
    b = rights.DeQue<float>();
    Add(c, a, b, tile);
    lefts.FreeTensor(a);
    rights.FreeTensor(b);
    sums.EnQue(c);
    c = sums.DeQue<float>();
    DataCopy(result[round * tile], c, tile);
    sums.FreeTensor(c);
  }
}
"""

CALL = """\
import numpy as np, opbuild
inputs = [np.random.default_rng(0).random(shape, np.float32) for shape in {shapes}]
assert np.isfinite(opbuild.load().{op_type}(*inputs).sum())
"""


def write_project(root: Path) -> None:
    (root / "opbuild.yaml").write_text(SETTINGS)
    shutil.copy(EXAMPLES / "dodo.py", root)
    for name in ("softmax_custom", "layer_norm_custom", "gelu_custom"):
        shutil.copytree(EXAMPLES / "operators" / name, root / "operators" / name)
    folder = root / "operators/tiled_add"
    folder.mkdir()
    (folder / "op.yaml").write_text(ADD_SPEC)
    (folder / "tiled_add.cpp").write_text(ADD_KERNEL)
    (folder / "golden.py").write_text("def golden(x, y):\n    return x + y\n")


def softmax(x: np.ndarray) -> np.ndarray:
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def layer_norm(x: np.ndarray, gamma: np.ndarray, beta: np.ndarray) -> np.ndarray:
    centred = x - x.mean(-1, keepdims=True)
    variance = (centred * centred).mean(-1, keepdims=True)
    return centred / np.sqrt(variance + np.float32(1e-5)) * gamma + beta


def time_calls(root: Path, runs: int) -> None:
    random = np.random.default_rng(0)
    x, y, rows, gamma, beta = (
        random.uniform(-1, 1, shape).astype(np.float32)
        for shape in (ELEMENTS, ELEMENTS, ROWS, ROWS[1], ROWS[1])
    )
    for soc, cores in CHIPS.items():
        with opbuild.load(root, soc) as ops:
            work = [
                ("add, one tile of 64", partial(ops.TiledAdd, tile=64), np.add, (x[:64], y[:64])),
                *(
                    (f"add, 4M in tiles of {n}", partial(ops.TiledAdd, tile=n), np.add, (x, y))
                    for n in TILES
                ),
                ("softmax, 2048 x 512", ops.SoftmaxCustom, softmax, (rows,)),
                ("layer norm, 2048 x 512", ops.LayerNormCustom, layer_norm, (rows, gamma, beta)),
            ]
            for label, operator, formula, inputs in work:
                calls = partial(operator, *inputs), partial(formula, *inputs)
                np.testing.assert_allclose(*(call() for call in calls), rtol=1e-4, atol=1e-5)
                ours, plain = best_in_turns(*calls, clock=time.perf_counter, runs=runs)
                times = f"{ours * 1e3:.2f} ms against {plain * 1e3:.3f}"
                print(f"{cores} cores, {label}: {times}, {ours / plain:.1f} x NumPy", flush=True)


def time_torch_calls(root: Path, runs: int) -> None:
    import torch

    x = torch.ones(64)
    with opbuild.load(root) as ops:
        ops.register_torch()
        namespace = getattr(torch.ops, check_settings(root, None).vendor)
        calls = [partial(each, x, x, tile=64) for each in (ops.TiledAdd, namespace.tiled_add)]
        loaded, registered = best_in_turns(*calls, clock=time.perf_counter, runs=runs)
        print(f"add of 64: {loaded * 1e3:.2f} ms by load, {registered * 1e3:.2f} ms by torch.ops")


def peaks_in(root: Path) -> Iterator[int]:
    """The peak bytes so far of each process that works in `root`."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            if os.readlink(process / "cwd") == str(root):
                yield 1024 * int((process / "status").read_text().split("VmHWM:")[1].split()[0])


def peak_bytes(root: Path, arguments: list[str]) -> int:
    peak = 0
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen([sys.executable, *arguments], cwd=root, stdout=log, stderr=log)
        while process.poll() is None:
            peak = max(peak, sum(peaks_in(root)))
            time.sleep(0.01)
        if process.returncode:
            log.seek(0)
            sys.exit(log.read())
    return peak


def measure_memory(root: Path) -> None:
    for op_type, folder, inputs in (
        ("TiledAdd", "tiled_add", {"x": LARGE, "y": LARGE}),
        ("SoftmaxCustom", "softmax_custom", {"x": LARGE}),
        ("GeluCustom", "gelu_custom", {"x": LARGE}),
    ):
        data = ", ".join(f"{name}: {{shape: {list(shape)}}}" for name, shape in inputs.items())
        tests = f"generate: {{count: 0}}\ncases:\n  large:\n    inputs: {{{data}}}\n"
        (root / "operators" / folder / "tests.yaml").write_text(tests)
        tensor_bytes = 4 * sum(map(math.prod, (*inputs.values(), LARGE)))
        for way, arguments in (
            ("load", ["-c", CALL.format(shapes=list(inputs.values()), op_type=op_type)]),
            ("doit ut", ["-m", "doit", f"ut:{folder}", "variant=float32", "timeout=600"]),
        ):
            started, peak = time.perf_counter(), peak_bytes(root, arguments)
            figures = f"{peak / 2**20:.0f} MiB, {peak / tensor_bytes:.1f} x its tensors"
            seconds = time.perf_counter() - started
            print(f"{op_type} {list(LARGE)} by {way}: {figures}, in {seconds:.0f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["speed", "torch", "memory"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--runs", type=int, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        write_project(root)
        if "speed" in options.only:
            time_calls(root, options.runs)
        if "torch" in options.only:
            time_torch_calls(root, options.runs)
        if "memory" in options.only:
            measure_memory(root)


if __name__ == "__main__":
    main()
