"""Each check has a broken kernel and its repaired twin. `# fault` marks the line to blame."""

import numpy as np

from opbuild.sim.tbe import tik
from tests.sim.tik.kernels import ramp
from tests.sim.tik.twins import twin


@twin("out-of-bounds", "of x", "core 0", "tile=4")
def test_read_past_gm_padding(t, broken):
    x, ub = t.input(ramp(128)), t.ub(64)
    with t.for_range(0, 5 if broken else 2) as tile:
        t.data_move(ub, x[tile * 64], 0, 1, 8, 0, 0)  # fault


@twin("out-of-bounds", "writes", "of small")
def test_write_past_a_ub_tensor(t, broken):
    small, _neighbour = t.ub(64, name="small"), t.ub(64)
    t.vec_dup(64, small, 0, 2 if broken else 1, 8)  # fault


@twin("out-of-bounds", "bytes -32")
def test_negative_address(t, broken):
    x, start = t.input(ramp(64)), t.Scalar("int32", init_value=-8 if broken else 8)
    t.data_move(t.ub(8), x[start], 0, 1, 1, 0, 0)  # fault


@twin("misaligned", "byte 4 of ub")
def test_ub_offset_of_one_element(t, broken):
    ub, start = t.ub(128), t.Scalar("int32", init_value=1 if broken else 8)
    t.vec_dup(64, ub[start], 0, 1, 8)  # fault


@twin("overlap", "partly overlaps")
def test_destination_inside_its_source(t, broken):
    ub = t.loaded(ramp(128))
    t.vec_abs(64, ub[8 if broken else 64], ub, 1, 8, 8)  # fault


@twin("overlap", "the one before it")
def test_repeat_reads_the_last_result(t, broken):
    ub = t.loaded(ramp(256))
    dst, src = (ub[64], ub) if broken else (ub, ub[64])
    t.vec_abs(64, dst, src, 3, 8, 8)  # fault


@twin("bad-argument", "repeat_times", "256")
def test_too_many_repeats_in_a_scalar(t, broken):
    repeats = t.Scalar("int32", init_value=256 if broken else 255)
    t.vec_dup(64, t.ub(64), 0, repeats, 0)  # fault


@twin("bad-argument", "mask must be 1 to 64")
def test_mask_for_a_narrower_dtype(t, broken):
    t.vec_dup(128 if broken else 64, t.ub(128), 0, 1, 8)  # fault


@twin("bad-argument", "after its scope")
def test_tensor_outlives_its_scope(t, broken):
    outer = t.ub(64)
    with t.new_stmt_scope():
        inner = t.ub(64)
    t.vec_dup(64, inner if broken else outer, 0, 1, 8)  # fault


@twin("bad-argument", "divided by zero")
def test_division_by_zero(t, broken):
    divisor = t.Scalar("int32", init_value=0 if broken else 2)
    divisor.set_as(8 // divisor)  # fault


@twin("bad-argument", "divided by zero")
def test_remainder_by_zero_in_one_iteration(t, broken):
    with t.for_range(0 if broken else 1, 40) as index:
        t.Scalar("int32").set_as(8 % index)  # fault


@twin("ub-overflow", "2 copies")
def test_double_buffering_doubles_the_budget(t, broken):
    with t.for_range(0, 4, thread_num=2 if broken else 1):
        t.Tensor("float32", (40000,), tik.scope_ubuf, "tile")  # fault


@twin("ub-overflow", "tile needs 280000")
def test_size_known_only_at_run_time(t, broken):
    length = t.Scalar("int32", init_value=70000 if broken else 60000)
    t.Tensor("float32", (length,), tik.scope_ubuf, "tile")  # fault


@twin("uninitialized", "of total", "64 of 64 elements of output y")
def test_accumulator_never_cleared(t, broken):
    x, total = t.loaded(ramp(64)), t.ub(64, name="total")
    if not broken:
        t.vec_dup(64, total, 0, 1, 8)
    t.vec_add(64, total, x, total, 1, 8, 8, 8)  # fault
    t.keep(total)


@twin("uninitialized", "past its end")
def test_sum_takes_in_the_gm_padding(t, broken):
    x, ub, total = t.input(ramp(5)), t.ub(8), t.loaded(ramp(8))
    t.data_move(ub, x, 0, 1, 1, 0, 0)  # fault
    t.vcadd(8 if broken else 5, total, ub, 1, 1, 1, 8)
    t.keep(total)


@twin("uninitialized", "an address")
def test_garbage_index(t, broken):
    indices = t.ub(8, "int32") if broken else t.loaded(ramp(8, "int32"))
    index = t.Scalar("int32", init_value=indices[3])
    t.data_move(t.ub(8), t.input(ramp(64))[index * 8], 0, 1, 1, 0, 0)  # fault


@twin("uninitialized", "a branch", "Scalar flag")
def test_branch_on_an_unset_scalar(t, broken):
    flag = t.Scalar("int32", "flag", None if broken else 0)
    with t.if_scope(flag + 1 > 0):  # fault
        t.ub(8)


@twin("uninitialized", "of tile")
def test_tensor_is_fresh_in_each_iteration(t, broken):
    y = t.output(16)
    with t.for_range(0, 2) as i:
        tile = t.ub(8, name="tile")
        with t.if_scope(i < (1 if broken else 2)):
            t.vec_dup(8, tile, 1, 1, 8)
        t.data_move(y[i * 8], tile, 0, 1, 1, 0, 0)  # fault


@twin("uninitialized", "of y")
def test_atomic_add_to_an_output_that_nobody_zeroes(t, broken):
    x, y = t.loaded(ramp(8)), t.output(8, is_atomic_add=not broken)
    t.set_atomic_add(1)
    t.data_move(y, x, 0, 1, 1, 0, 0)  # fault


@twin("unwritten-output", "8 of 64 elements", "from element 56")
def test_tail_is_forgotten(t, broken):
    y = t.Tensor("float32", (64,), tik.scope_gm, "y")  # fault
    t.outputs.append((y, ramp(64)))
    t.data_move(y, t.loaded(ramp(64)), 0, 1, 7 if broken else 8, 0, 0)


@twin("input-modified", "input x", "element 1")
def test_input_used_as_scratch(t, broken):
    array = np.zeros(8, np.float32)
    x = t.input(array)
    if not broken:
        t.output(8, array=array)
    t.data_move(x, t.loaded(ramp(8)), 0, 1, 1, 0, 0)  # fault


@twin("unsupported-on-soc", "Ascend310", "float32", soc="Ascend310")
def test_exp_in_float32(t, broken):
    ub = t.loaded(ramp(64, "float32" if broken else "float16"))
    t.vec_exp(64, ub, ub, 1, 8, 8)  # fault


@twin("out-of-bounds", "of counts", "i=3")
def test_index_past_a_scalar_array(t, broken):
    counts = t.ScalarArray("int32", 3, "counts", 0)
    with t.for_range(0, 4 if broken else 3) as i:
        counts[i].set_as(i)  # fault


@twin("out-of-bounds", "of ub", "not reached")
def test_overrun_in_a_branch_that_is_not_taken(t, broken):
    ub = t.ub(64)
    with t.if_scope(t.Scalar("int32", init_value=0) > 0):
        t.vec_dup(64, ub, 0, 2 if broken else 1, 8)  # fault
    with t.if_scope(False):
        t.vec_dup(64, ub, 0, 2, 8)


@twin("misaligned", "byte 12 of ub", "not reached")
def test_misalignment_in_a_loop_that_is_empty(t, broken):
    x, ub = t.input(ramp(8)), t.ub(64)
    with t.for_range(0, t.Scalar("int32", init_value=0)):
        t.data_move(ub[3 if broken else 8], x, 0, 1, 1, 0, 0)  # fault


@twin("misaligned", "core 0, row=1")
def test_two_loops_in_one_with_statement_keep_their_names(t, broken):
    ub = t.ub(2048)
    with t.for_range(0, 2, block_num=2) as _core, t.for_range(0, 100) as row:
        t.vec_dup(8, ub[row * (12 if broken else 16)], 0, 1, 8)  # fault


@twin("overlap", "work_tensor overlaps src")
def test_work_tensor_is_the_source(t, broken):
    x, y = t.loaded(ramp(256) + 1), t.ub(64)
    t.vec_rec_high_preci(64, y, x, x if broken else t.ub(128), 1, 8, 8)  # fault
    t.keep(y)


@twin("overlap", "work_tensor overlaps dst")
def test_sum_lands_among_the_partial_sums(t, broken):
    x, ub = t.loaded(ramp(256)), t.ub(16)
    t.vec_reduce_add(64, ub[0 if broken else 8], x, ub, 4, 8)  # fault


@twin("bad-argument", "the loop index row", "after its scope")
def test_loop_index_used_for_the_tail(t, broken):
    ub = t.ub(64)
    with t.for_range(0, 2) as row:
        t.vec_dup(8, ub[row * 8], 0, 1, 8)
    t.vec_dup(8, ub[(row + 1) * 8 if broken else 16], 0, 1, 8)  # fault


@twin("bad-argument", "Scalar start", "after its scope")
def test_view_carries_a_scalar_out_of_its_scope(t, broken):
    ub, start = t.ub(64), t.Scalar("int32", "outer", 8)
    with t.new_stmt_scope():
        view = ub[t.Scalar("int32", "start", 8) if broken else start]
    t.vec_dup(8, view, 0, 1, 8)  # fault


@twin("bad-argument", "changes its own end")
def test_loop_changes_its_own_end(t, broken):
    count, other = t.Scalar("int32", init_value=4), t.Scalar("int32")
    with t.for_range(0, count):  # fault
        (count if broken else other).set_as(count + 1)


@twin("bad-argument", "1.5 is not whole")
def test_fraction_for_an_integer_tensor(t, broken):
    t.vec_dup(64, t.ub(64, "int32"), 1.5 if broken else 1, 1, 8)  # fault


@twin("bad-argument", "repeat_times must be an integer", "(1,)")
def test_stray_comma_after_a_count(t, broken):
    t.vec_dup(64, t.ub(64), 0, (1,) if broken else 1, 8)  # fault


@twin("input-modified", "core 0, row=70")
def test_one_row_is_stored_into_the_input(t, broken):
    x, y, ub = t.input(ramp(800)), t.output(800), t.loaded(-ramp(8))
    with t.for_range(0, 100) as row:
        t.data_move(y[row * 8], ub, 0, 1, 1, 0, 0)
        with t.if_scope(row == 70):
            t.data_move((x if broken else y)[row * 8], ub, 0, 1, 1, 0, 0)  # fault


@twin("bad-argument", "C identifier")
def test_tensor_name_with_a_space(t, broken):
    t.Tensor("float32", (8,), tik.scope_ubuf, "x tile" if broken else "x_tile")  # fault


@twin("bad-argument", "printf cannot show")
def test_printf_conversion_that_does_not_exist(t, broken):
    t.printf("%q" if broken else "%d", t.Scalar("int32", init_value=1))  # fault


@twin("uninitialized", "Scalar total with no value", "core 0")
def test_scalar_accumulator_never_cleared(t, broken):
    total = t.Scalar("float32", "total", None if broken else 0)  # fault
    with t.for_range(0, 3):
        total.set_as(total + 1)
    ub = t.ub(8)
    t.vec_dup(8, ub, total, 1, 8)
    t.keep(ub)


def ragged_mask(t, lanes):
    """A word whose first `lanes` bits are 0, and whose others are garbage."""
    ragged, twos, bits = t.ub(64), t.loaded(np.full(64, 2, np.float32)), t.ub(4, "uint64")
    t.vec_dup(lanes, ragged, 1, 1, 8)
    t.vec_cmpv_gt(bits, ragged, twos, 1, 8, 8)  # fault
    return t.Scalar("uint64", init_value=bits[0])


@twin("uninitialized", "a branch")
def test_any_bit_of_a_ragged_mask(t, broken):
    word, found = ragged_mask(t, 5), t.Scalar("int32", init_value=0)
    with t.if_scope((word if broken else word & 31) != 0):  # fault
        found.set_as(1)


@twin("uninitialized", "a branch", "lane=5")
def test_each_bit_of_a_ragged_mask(t, broken):
    word, found = ragged_mask(t, 5), t.Scalar("int32", init_value=0)
    with t.for_range(0, 6 if broken else 5) as lane:
        bit = t.Scalar("uint64", init_value=(word >> lane) % 2)
        with t.if_scope(bit > 0):  # fault
            found.set_as(lane)


@twin("uninitialized", "3 of 8 elements of output y")
def test_ragged_mask_picks_lanes(t, broken):
    word, ub = ragged_mask(t, 5 if broken else 8), t.loaded(ramp(64))
    with t.if_scope(word != 0):
        t.vec_dup([0, word], ub, 1, 1, 8)
    t.data_move(t.output(8), ub, 0, 1, 1, 0, 0)


@twin("uninitialized", "a loop's end")
def test_count_with_half_of_its_bytes_written(t, broken):
    halves = t.ub(16, "uint16")
    t.vec_dup(1 if broken else 2, halves, 1, 1, 8)
    count = t.Scalar("uint32", init_value=halves.reinterpret_cast_to("uint32")[0])
    with t.for_range(0, count % 3):  # fault
        t.ub(8)
