"""Times DSL kernels against the same steps in plain NumPy, as ratios of CPU time."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from cpu_time import best_seconds

from opbuild.sim import build_kernel
from opbuild.sim.kernel import Array

SOURCE = """
from tbe import dsl, tvm
from tbe.common.utils import para_check

def add(x, y):
    return dsl.vadd(x, y)

def gelu(x, y):
    inner = dsl.vadd(dsl.vmuls(dsl.vmul(dsl.vmul(x, x), x), 0.044715), x)
    return dsl.vdiv(x, dsl.vadds(dsl.vexp(dsl.vmuls(inner, -1.5957)), 1))

def softmax(x, y):
    powers = dsl.vexp(dsl.vsub(x, dsl.broadcast(dsl.reduce_max(x, 1, True), x.shape)))
    return dsl.vdiv(powers, dsl.broadcast(dsl.reduce_sum(powers, 1, True), x.shape))

def select(x, y):
    return dsl.vcmpsel(x, 0.0, "gt", y, 0.0)

def to_int32(x, y):
    return dsl.cast_to(x, "int32")

def formula(x, y):
    return tvm.compute(x.shape, lambda i, j: x[i, j] * y[0, j] + 1)

def reverse(x, y):
    return tvm.compute(x.shape, lambda i, j: x[i, x.shape[1] - 1 - j])

def entry(name, shape, dtype):
    para_check.check_shape(shape)
    inputs = [tvm.placeholder(shape, dtype), tvm.placeholder(shape, dtype)]
    result = globals()[name](*inputs)
    dsl.build(dsl.auto_schedule(result), {"tensor_list": [*inputs, result]})
"""


def softmax(x: Array, y: Array) -> Any:
    powers = np.exp(x - x.max(1, keepdims=True))
    return powers / powers.sum(1, keepdims=True)


NUMPY: dict[str, Callable[[Array, Array], Any]] = {
    "add": np.add,
    "gelu": lambda x, y: x / (np.exp((x * x * x * 0.044715 + x) * -1.5957) + 1),
    "softmax": softmax,
    "select": lambda x, y: np.where(x > 0, y, 0),
    "to_int32": lambda x, y: x.astype(np.int32),
    "formula": lambda x, y: x * y[0] + 1,
    "reverse": lambda x, y: x[:, ::-1].copy(),
}


def main(file: Path) -> None:
    random = np.random.default_rng(0)
    print(f"{'kernel':10}{'dtype':9}{'16M: x NumPy':>14}{'128: run, us':>14}{'build, ms':>11}")
    for dtype in ("float32", "float16"):
        large = [random.uniform(-2, 2, (4096, 4096)).astype(dtype) for _ in range(2)]
        small = [x[:4, :32].copy() for x in large]
        for name, reference in NUMPY.items():
            runs = []
            for inputs in (large, small):
                args = [name, inputs[0].shape, dtype]
                build = partial(build_kernel, file, "entry", args, "ascend910")
                expected = reference(*inputs)
                output = np.zeros_like(expected)
                runs.append(partial(build().run, inputs, [output]))
                assert not runs[-1]().findings
                np.testing.assert_allclose(output[:4], expected[:4], rtol=1e-2, atol=1e-3)
            run_large, run_small = runs
            plain = best_seconds(partial(reference, *large), runs=3)
            ratio = best_seconds(run_large, runs=3) / plain
            run_us = best_seconds(run_small, runs=3, calls=200) * 1e6
            build_ms = best_seconds(build, runs=3, calls=20) * 1e3
            print(f"{name:10}{dtype:9}{ratio:14.2f}{run_us:14.0f}{build_ms:11.1f}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "kernels.py")
        path.write_text(SOURCE)
        main(path)
