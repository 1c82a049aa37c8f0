"""Tensors: their views, scopes and addresses."""

import pytest

from opbuild.sim import KernelError, Unsupported
from opbuild.sim.tbe import tik
from tests.sim.tik.kernels import ramp, values


def test_views_are_start_addresses(t):
    cube = t.loaded(ramp(24, "int64")).reshape((2, 3, 4))
    row = t.Scalar(init_value=2)
    assert cube[1, 1:, ::2].shape == [1, 2, 2]
    halves = cube.reinterpret_cast_to("int32")
    elements = cube[1, row, 1], cube[17], cube[1, 1:, 2:][0, 1, 1], halves[10]
    assert values(t, *elements) == [21, 17, 23, 5]


def test_a_literal_index_is_checked_while_tracing(t):
    with pytest.raises(KernelError, match="out-of-bounds"):
        t.ub(8)[8]
    with t.if_scope(False):
        t.vec_dup(0, t.ub(8)[8], 0, 0, 8)
    assert t.run().findings == ()


@pytest.mark.parametrize("index", [8, -9])
def test_an_index_outside_is_named_as_it_was_written(t, index):
    with pytest.raises(KernelError, match=f"no index {index}"):
        t.ub(8)[index]


def test_a_slice_that_runs_backwards_is_unsupported(t):
    with pytest.raises(Unsupported, match="step -1"):
        t.ub(8)[::-1]


def test_sibling_scopes_share_the_budget(t):
    for _ in range(2):
        with t.new_stmt_scope():
            t.ub(60000)
    assert t.run().work.peak_bytes == {"UB": 240000}


def test_tensors_with_one_address_share_their_bytes(t):
    first, second = (t.Tensor("float32", (8,), tik.scope_ubuf, n, start_addr=64) for n in "ab")
    t.vec_dup(8, first, 5, 1, 8)
    t.keep(second)
    assert t.results()[0].tolist() == [5] * 8


def test_constant_tensor(t):
    table, ub = t.gm(8, "int32", init_value=list(range(8, 16))), t.ub(8, "int32")
    t.data_move(ub, table, 0, 1, 1, 0, 0)
    assert values(t, ub[2]) == [10]


def test_a_tensor_outlives_new_scope(t):
    with t.new_scope():
        tile = t.loaded(ramp(8))
    t.keep(tile)
    assert t.results()[0].tolist() == list(range(8))


def test_an_absent_input_may_be_moved_only_where_that_cannot_run(t):
    with t.if_scope(False):
        t.data_move(t.ub(8), None, 0, 1, 1, 0, 0)
    with pytest.raises(KernelError, match="must be a Tensor"):
        t.data_move(t.ub(8), None, 0, 1, 1, 0, 0)


def test_four_bit_dtypes_are_unsupported(t):
    with pytest.raises(Unsupported, match="int4"):
        t.ub(64, "int4")
