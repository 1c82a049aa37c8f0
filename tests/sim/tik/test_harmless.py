"""What looks like a fault but has no effect must not fail a kernel."""

import numpy as np
import pytest

from tests.sim.tik.kernels import ramp


def summary(result):
    return sorted((finding.severity, finding.code) for finding in result.findings)


def test_whole_blocks_may_pass_the_end_of_a_tensor(t):
    x, y, ub = t.input(ramp(5)), t.output(5), t.ub(64)
    t.data_move(ub, x, 0, 1, 1, 0, 0)
    t.vec_adds(64, ub, ub, 1, 1, 8, 8)
    t.data_move(y, ub, 0, 1, 1, 0, 0)
    assert summary(t.run()) == [
        ("note", "out-of-bounds"),
        ("note", "out-of-bounds"),
        ("note", "uninitialized"),
    ]
    np.testing.assert_array_equal(t.output_arrays[0], ramp(5) + 1)


def test_a_repeated_finding_is_folded(t):
    x, ub = t.input(ramp(5)), t.ub(8)
    with t.for_range(0, 4, block_num=4), t.for_range(0, 50):
        t.data_move(ub, x, 0, 1, 1, 0, 0)
    assert summary(t.run()) == [("note", "out-of-bounds")]


def test_clearing_by_multiplying_with_zero(t):
    ub = t.ub(64)
    t.vec_muls(64, ub, ub, 0, 1, 8, 8)
    t.keep(ub)
    assert summary(t.run()) == [("note", "uninitialized"), ("warning", "uninitialized")]
    assert not t.output_arrays[0].any()


@pytest.mark.parametrize(("lanes", "errors"), [(5, 0), (6, 1)])
def test_garbage_is_followed_bit_by_bit_through_masks(t, lanes, errors):
    ragged, ones, bits = t.ub(64), t.loaded(np.ones(64, np.float32)), t.ub(16, "uint16")
    dst = t.loaded(np.zeros(8, np.float32))
    t.vec_dup(5, ragged, 2, 1, 8)
    t.vec_cmpv_lt(bits, ragged, ones, 1, 8, 8)
    t.vec_not(4, bits, bits, 1, 8, 8)
    t.vec_and(4, bits, bits, bits, 1, 8, 8, 8)
    t.vec_sel(lanes, 0, dst, bits, ones, dst, 1)
    t.keep(dst)
    assert len(t.run().errors) == errors


def test_selection_drops_the_garbage_that_it_does_not_pick(t):
    x, dst = t.loaded(ramp(8)), t.ub(8)
    t.vsel(8, 0, dst, t.vcmp_ge(8, x, x, 1, 1), x, t.ub(8), 1, 1, 1, 1)
    t.keep(dst)
    assert summary(t.run()) == [("note", "uninitialized")]


def test_a_ragged_mask_may_steer_a_branch(t):
    ragged, bits, dst = t.ub(64), t.ub(4, "uint64"), t.loaded(np.zeros(64, np.float32))
    t.vec_dup(5, ragged, 2, 1, 8)
    t.vec_cmpv_eq(bits, ragged, ragged, 1, 8, 8)
    word = t.Scalar("uint64", init_value=bits[0])
    with t.if_scope(word != 0):
        t.vec_dup([0, word], dst, 1, 1, 8)
    assert summary(t.run()) == [("note", "uninitialized")]


@pytest.mark.parametrize("garbage", [False, True], ids=["unwritten", "garbage"])
def test_format_padding_is_nobodys_business(t, garbage):
    y, ub = t.output(16), t.ub(16)
    t.vec_dup(8, ub, 1, 1, 8)
    t.data_move(y, ub, 0, 1, 2 if garbage else 1, 0, 0)
    assert t.run(padding=[np.arange(16) >= 8]).errors == ()
    assert len(t.run(padding=[np.arange(16) >= 9]).errors) == 1


def test_cores_that_write_the_same_value_get_a_warning(t):
    y, ub = t.output(8), t.ub(8)
    with t.for_range(0, 3, block_num=3) as core:
        t.vec_dup(8, ub, core.astype("float32"), 1, 8)
        t.data_move(y, ub, 0, 1, 1, 0, 0)
        t.vec_dup(8, ub, 9, 1, 8)
        t.data_move(y, ub, 0, 1, 1, 0, 0)
    assert summary(t.run()) == [("warning", "race")]


@pytest.mark.parametrize(("blocks", "severity"), [(1, "warning"), (2, "error")])
def test_reading_another_cores_bytes_matters_only_if_they_are_used(t, blocks, severity):
    array = ramp(24)
    x, y, ub = t.input(array), t.output(24, array=array), t.ub(16)
    with t.for_range(0, 2, block_num=2) as core:
        t.data_move(ub, x[core * 8], 0, 1, 2, 0, 0)
        t.vec_add(8, ub, ub[(blocks - 1) * 8], ub, 1, 8, 8, 8)
        t.data_move(y[core * 8], ub, 0, 1, 1, 0, 0)
    assert summary(t.run()) == [(severity, "race")]


def test_an_in_place_update_is_applied_once_although_races_take_a_second_run(t):
    array = ramp(8)
    x, y, z, ub = t.input(array), t.output(8, array=array), t.output(8), t.ub(8)
    with t.for_range(0, 2, block_num=2) as core:
        with t.if_scope(core == 0):
            t.data_move(ub, x, 0, 1, 1, 0, 0)
            t.vec_adds(8, ub, ub, 1, 1, 8, 8)
            t.data_move(y, ub, 0, 1, 1, 0, 0)
        t.vec_dup(8, ub, 0, 1, 8)
        t.data_move(z, ub, 0, 1, 1, 0, 0)
    assert summary(t.run()) == [("warning", "race")]
    np.testing.assert_array_equal(array, ramp(8) + 1)


def test_the_callers_input_survives_a_kernel_that_overwrites_it(t):
    array = np.zeros(8, np.float32)
    t.data_move(t.input(array), t.loaded(ramp(8)), 0, 1, 1, 0, 0)
    assert summary(t.run()) == [("error", "input-modified")]
    assert not array.any()


def test_a_whole_block_past_the_end_is_not_harmless(t):
    t.data_move(t.output(8), t.loaded(ramp(16)), 0, 1, 2, 0, 0)
    assert summary(t.run()) == [("error", "out-of-bounds")]


def test_adding_zeros_atomically_to_what_another_core_stores(t):
    y, values, zeros = t.output(8), t.loaded(ramp(8)), t.loaded(ramp(8) * 0)
    with t.for_range(0, 2, block_num=2) as core:
        with t.if_scope(core == 0):
            t.data_move(y, values, 0, 1, 1, 0, 0)
        t.set_atomic_add(1)
        t.data_move(y, zeros, 0, 1, 1, 0, 0)
    assert t.run().errors == ()
