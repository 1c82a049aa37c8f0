import numpy as np
import pytest

from opbuild.sim import KernelError
from tests.sim.tik.kernels import ramp, tracing

A = np.random.default_rng(0).uniform(0.5, 3, (4, 6)).astype(np.float32)
B = A[::-1].copy()


def matrix(k, array):
    return k.loaded(array).reshape(array.shape)


def keep_view(k, view):
    k.h_data_move(k.output(view.size, view.dtype).reshape(view.shape), view)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda k, y, a, b: k.h_add(y, a, b), A + B),
        (lambda k, y, a, b: k.h_sub(y, 2.0, b), 2 - B),
        (lambda k, y, a, b: k.h_div(y, a, k.Scalar("float32", init_value=4)), A / 4),
        (lambda k, y, a, b: k.h_min(y, a, b), np.minimum(A, B)),
        (lambda k, y, a, b: k.h_rsqrt(y, a), A**-0.5),
        (lambda k, y, a, b: k.h_sin(y, a), np.sin(A)),
        (lambda k, y, a, b: k.h_duplicate(y, 1.5), np.full_like(A, 1.5)),
    ],
)
def test_only_the_view_is_touched(call, expected):
    view = slice(1, 3), slice(1, 6, 2)
    wanted = np.zeros_like(A)
    wanted[view] = expected[view]
    with tracing() as k:
        target = matrix(k, np.zeros_like(A))
        call(k, target[view], matrix(k, A)[view], matrix(k, B)[view])
        k.keep(target)
        np.testing.assert_allclose(k.results()[0], wanted.ravel(), rtol=1e-6)


def test_selection_drops_the_garbage_that_it_does_not_choose():
    with tracing() as k:
        source, mask, target = k.loaded(ramp(8)), k.ub(8, "bool"), k.ub(8)
        k.h_cmpv(mask, 3.0, source, "GT")
        k.h_sel(target, -1.0, source, mask)
        k.keep(target)
        k.h_sel(target, source, k.ub(8), mask)
        keep_view(k, target[:3])
        chosen, kept = k.results()
    assert chosen.tolist() == [-1, -1, -1, 3, 4, 5, 6, 7]
    assert kept.tolist() == [0, 1, 2]


def test_casts_round_as_asked_and_lengths_may_be_scalars():
    with tracing() as k:
        length, whole, half = k.Scalar(init_value=5), k.ub(8, "int32"), k.ub(8, "float16")
        k.h_cast(whole[:length], k.loaded(A)[:length], "ceil")
        k.h_quant(half[:length], whole[:length], 0.5)
        keep_view(k, half[:5])
        np.testing.assert_array_equal(k.results()[0], np.ceil(A[0, :5]) / 2)


def test_reductions_along_axes_and_into_a_scalar():
    cube = (A * 8).astype(int).astype(np.float16).repeat(2).reshape(4, 3, 4)
    with tracing() as k:
        source, sums, places = matrix(k, cube), k.ub(3, "float16"), k.ub(16, "int32")
        lowest, tile = k.Scalar("int32"), k.ub(1, "int32")
        k.h_reduce_sum(sums, source, (0, 2))
        k.h_reduce_argmax(places.reshape((4, 4)), source, 1)
        k.h_reduce_argmin(lowest, source)
        tile[0] = lowest
        for view in (sums, places, tile):
            keep_view(k, view)
        results = k.results()
    expected = cube.sum((0, 2)), cube.argmax(1).ravel(), cube.argmin()
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_array_equal(result, wanted)


def test_shapes_must_agree():
    with tracing() as k, pytest.raises(KernelError, match=r"\[9\] is not \[8\]"):
        k.h_abs(k.ub(8), k.ub(9))


def test_views_must_be_the_same_or_apart():
    with tracing() as k:
        tile = k.loaded(ramp(16))
        k.h_abs(tile[:8], tile[1:9])
        assert [error.code for error in k.run().errors] == ["overlap"]


@pytest.mark.parametrize("uses_views", [False, True])
def test_16_kib_of_ub_must_stay_free(uses_views):
    with tracing() as k:
        tile = k.ub(240 * 256 + 8)
        if uses_views:
            k.h_duplicate(tile, 0.0)
            with pytest.raises(KernelError, match="16384 bytes of UB"):
                k.build()
        else:
            assert k.run().errors == ()


def test_a_reduction_goes_into_an_item_of_a_scalar_array():
    with tracing() as k:
        sums, tile = k.ScalarArray("float32", 2), k.ub(1)
        k.h_reduce_sum(sums[1], k.loaded(ramp(8)))
        tile[0] = sums[1]
        keep_view(k, tile)
        assert k.results()[0].tolist() == [28]


def test_a_reduction_needs_a_scalar_that_is_in_scope():
    with tracing() as k:
        with k.new_stmt_scope():
            total = k.Scalar("float32", "total")
        with pytest.raises(KernelError, match="total is used after its scope has closed"):
            k.h_reduce_sum(total, k.loaded(ramp(8)))
