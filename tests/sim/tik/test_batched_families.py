"""The cube, sort and whole-view instructions give the same results side by side as in turn."""

import numpy as np
import pytest

from opbuild.sim.tbe import tik
from tests.sim.tik.kernels import tracing

ITERATIONS = 40
LENGTH = 256
SLIDING = 1, 1, 3, 3, 1, 1


def staged(k, tile):
    copy = k.Tensor("float16", (LENGTH,), tik.scope_cbuf, "staged")
    k.data_move(copy, tile, 0, 1, 16, 0, 0)
    return copy


def matmul(k, y, x, shared, number):
    sums = k.Tensor("float32", (LENGTH,), tik.scope_cc, "sums")
    k.matmul(sums, staged(k, x), staged(k, shared), 16, 13, 16)
    k.matmul(sums, staged(k, shared), staged(k, x), 16, 16, 16, init_l1out=False)
    k.tensor_mov(y, sums, "m", 1, 1, 0, 0, relu=True)


def conv2d(k, y, x, shared, number):
    sums = k.Tensor("float32", (LENGTH,), tik.scope_cc, "sums")
    shapes = [1, 3, 3, 16], [1, 1, 1, 16, 16]
    k.conv2d(sums, staged(k, x), staged(k, shared), *shapes, [1, 1], [1, 0, 1, 0], [1, 1], number)
    k.tensor_mov(y, sums, "m", 1, 1, 0, 0)


def image_columns(k, y, x, shared, number):
    k.load3dv1(y, staged(k, x), [1] * 4, 4, 4, 0, 2, 2, -1, -1, *SLIDING, 1, 1, 1, 0, number)
    k.col2img(y, shared, [1] * 4, 4, 4, 0, 1, -1, -1, *SLIDING, 1)


def proposals(k, y, x, shared, number):
    k.vconcat(x, shared, 2, 1)
    k.vrpsort16(y, x, 2)


def boxes(k, y, x, shared, number):
    k.viou(y, x, shared, 1)
    k.vrpac(y[16], x, 2)


def pairs(k, y, x, shared, number):
    k.vsort32(y, shared, x.reinterpret_cast_to("uint32"), 1)
    k.vsort32(y[128], x, shared.reinterpret_cast_to("uint32"), 1)


def rearranging(k, y, x, shared, number):
    k.v4dtrans(True, y, x, 64, 4)
    k.vreduce(1, y, x, 2, 1, 1, 8, 0)
    k.vci(16, y[128], number, 1, 1, 8)


def whole_views(k, y, x, shared, number):
    mask = k.ub(LENGTH, "bool")
    k.h_cmpv(mask, x, shared, "LT")
    k.h_sel(y, number, x, mask)
    k.h_reduce_max(y[3:19], x.reshape((4, 16, 4)), (0, 2))


def outcome(body, blocks, batching):
    random = np.random.default_rng(3)
    data = random.uniform(-2, 2, (ITERATIONS + 1, LENGTH)).astype(np.float16)
    with tracing("ascend910b" if body is pairs else "ascend310p") as k:
        source, shared = k.input(data[1:]), k.loaded(data[0])
        target = k.output(ITERATIONS * LENGTH, "float16")
        with k.for_range(0, ITERATIONS) as i:
            x, y = k.ub(LENGTH, "float16", "x"), k.ub(LENGTH, "float16", "y")
            k.data_move(x, source[i * LENGTH], 0, 1, blocks, 0, 0)
            body(k, y, x, shared, k.Scalar("float16", init_value=x[0]))
            k.data_move(target[i * LENGTH], y, 0, 1, 16, 0, 0)
        result = k.run(batching=batching)
    assert bool(result.work.batched_iterations) == batching
    return k.output_arrays[0].tobytes(), result.findings


@pytest.mark.parametrize("blocks", [16, 7], ids=["clean", "with garbage"])
@pytest.mark.parametrize(
    "body", [matmul, conv2d, image_columns, proposals, boxes, pairs, rearranging, whole_views]
)
def test_batched_equals_sequential(body, blocks):
    assert outcome(body, blocks, batching=True) == outcome(body, blocks, batching=False)
