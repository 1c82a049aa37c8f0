"""What each instruction computes, and which bytes it touches."""

import numpy as np
import pytest

from opbuild.sim import KernelError, Unsupported
from tests.sim.tik.kernels import ramp, tracing

random = np.random.default_rng(0)
A, B, C = (random.uniform(0.5, 2, 128).astype(np.float32) for _ in range(3))


@pytest.fixture
def t():
    with tracing("Ascend910B1") as bench:
        yield bench


def result(t, tile):
    t.keep(tile)
    return t.results()[-1]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("vadd", A + B),
        ("vsub", A - B),
        ("vmul", A * B),
        ("vdiv", A / B),
        ("vmax", np.maximum(A, B)),
        ("vmin", np.minimum(A, B)),
        ("vsubrelu", np.maximum(A - B, 0)),
        ("vmla", A * B + C),
        ("vmadd", A * C + B),
    ],
)
def test_two_sources(t, name, expected):
    dst = t.loaded(C)
    getattr(t, name)(64, dst, t.loaded(A), t.loaded(B), 2, 1, 1, 1, 8, 8, 8)
    np.testing.assert_array_equal(result(t, dst), expected)


@pytest.mark.parametrize(
    ("name", "scalar", "expected"),
    [
        ("vexp", (), np.exp(A)),
        ("vln", (), np.log(A)),
        ("vadds", (3,), A + 3),
        ("vmins", (1,), np.minimum(A, 1)),
        ("vaxpy", (2,), A * 2 + C),
    ],
)
def test_one_source(t, name, scalar, expected):
    dst = t.loaded(C)
    getattr(t, name)(64, dst, t.loaded(A), *scalar, 2, 1, 1, 8, 8)
    np.testing.assert_allclose(result(t, dst), expected, rtol=1e-6)


@pytest.mark.parametrize("mask", [128, 40, 7, [1 << 63, 0b1011]], ids=str)
@pytest.mark.parametrize(("block_stride", "repeat_stride"), [(1, 8), (2, 1), (0, 1), (3, 0)])
def test_masks_and_strides_follow_the_address_formula(t, mask, block_stride, repeat_stride):
    source, expected = ramp(512, "float16"), np.zeros(512, np.float16)
    dst = t.loaded(expected.copy())
    t.vadds(mask, dst, t.loaded(source), 1, 2, block_stride, 1, repeat_stride, 8)
    for repeat in range(2):
        for lane in range(mask) if isinstance(mask, int) else (0, 1, 3, 127):
            block = repeat * repeat_stride + lane // 16 * block_stride
            expected[block * 16 + lane % 16] = source[repeat * 128 + lane] + 1
    np.testing.assert_array_equal(result(t, dst), expected)


@pytest.mark.parametrize(("count", "stride"), [(100, 8), (64, 8), (5, 8), (70, 9)])
def test_counter_mode(t, count, stride):
    dst, expected = t.loaded(np.zeros(136, np.float32)), np.zeros(136, np.float32)
    t.vec_muls(count, dst, t.loaded(A), 2, 1, stride, 8, mask_mode="counter")
    lanes = np.arange(count)
    expected[lanes // 64 * stride * 8 + lanes % 64] = A[:count] * 2
    np.testing.assert_array_equal(result(t, dst), expected)


def test_repeats_accumulate_in_order(t):
    total = t.loaded(np.zeros(8, np.float32))
    t.vec_add(8, total, t.loaded(ramp(80)), total, 10, 0, 1, 0)
    np.testing.assert_array_equal(result(t, total), ramp(80).reshape(10, 8).sum(axis=0))


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("lanes", [1, 2, 16])
@pytest.mark.parametrize("scale", [1, 30000], ids=["small", "overflowing"])
def test_accumulating_repeats_round_and_saturate_at_each_step(dtype, lanes, scale):
    rows = (np.random.default_rng(0).uniform(-1, 2, (200, 16)) * scale).astype(dtype)
    with tracing() as t:
        x, total = t.loaded(rows.ravel()), t.loaded(np.zeros(16, dtype))
        t.vec_add(lanes, total, x, total, 200, 0, rows[0].nbytes // 32, 0)
        t.keep(total)
        (result,) = t.results()
    expected, largest = np.zeros(16, dtype), np.finfo(dtype).max
    for row in rows:
        with np.errstate(over="ignore"):
            expected = (expected + row).clip(-largest, largest)
    np.testing.assert_array_equal(result[:lanes], expected[:lanes])


def test_narrowing_conversion_packs_at_half_the_stride(t):
    dst = t.ub(128, "float16")
    t.vec_conv(64, "", dst, t.loaded(A * 60000), 2, 4, 8)
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(result(t, dst), (A * 60000).astype(np.float16))


def test_dequantizing_needs_its_scale(t):
    dst, src = t.ub(64, "float16"), t.loaded(ramp(64, "int32"))
    with pytest.raises(KernelError, match="needs a deqscale"):
        t.vec_conv(64, "", dst, src, 1, 4, 8)
    t.vec_conv(64, "", dst, src, 1, 4, 8, 0.25)
    np.testing.assert_array_equal(result(t, dst), ramp(64) / 4)


def test_comparison_bits_drive_a_selection(t):
    a, b, bits, dst = t.loaded(A), t.loaded(B), t.loaded(np.zeros(32, np.uint8)), t.ub(128)
    t.vec_cmpv_gt(bits, a, b, 2, 8, 8)
    t.vec_sel(64, 1, dst, bits, a, -1.0, 2, 8, 8)
    t.keep(bits)
    np.testing.assert_array_equal(result(t, dst), np.where(A > B, A, -1))
    np.testing.assert_array_equal(t.output_arrays[0][:16], np.packbits(A > B, bitorder="little"))


def test_every_repeat_reuses_the_mask_register(t):
    a, b, dst = t.loaded(A), t.loaded(B), t.ub(128)
    t.vsel(64, 0, dst, t.vcmp_lt(64, a, b, 1, 1), a, b, 2, 1, 1, 1, 8, 8, 8)
    np.testing.assert_array_equal(result(t, dst), np.where(np.tile((A < B)[:64], 2), A, B))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("vcadd", ramp(128).reshape(2, 64).sum(axis=1)),
        ("vcgadd", ramp(128).reshape(16, 8).sum(axis=1)),
        ("vcgmin", ramp(128)[::8]),
        ("vcpadd", ramp(128).reshape(64, 2).sum(axis=1)),
    ],
)
def test_reductions_pack_their_results(t, name, expected):
    dst = t.loaded(np.full(64, -1, np.float32))
    getattr(t, name)(64, dst, t.loaded(ramp(128)), 2, 1, 1, 8)
    assert result(t, dst).tolist() == [*expected, *[-1] * (64 - len(expected))]


def test_maximum_comes_with_its_index_as_raw_bits(t):
    dst, index = t.loaded(np.zeros(8, np.float32)), t.Scalar("uint32")
    t.vec_reduce_max(64, dst, t.loaded(A), t.ub(64), 2, 8, cal_index=True)
    index.set_as(dst[1])
    dst[1].set_as(index)
    assert result(t, dst)[:2].tolist() == [A.max(), A.argmax()]


@pytest.mark.parametrize(("soc", "large"), [("Ascend910B1", np.inf), ("Ascend310", 65504 - 30000)])
def test_half_precision_sums_are_pairwise_and_saturate_as_the_chip_does(soc, large):
    values = np.zeros(256, np.float16)
    values[:4], values[128:132] = [2048, 1, 1, 1], [60000, 60000, -30000, 0]
    with tracing(soc) as t:
        dst = t.loaded(np.zeros(16, np.float16))
        t.vcadd(128, dst, t.loaded(values), 2, 1, 1, 8)
        assert result(t, dst)[:2].tolist() == [2050, np.float16(large)]


def test_work_tensor_must_have_room(t):
    t.vec_rec_high_preci(64, t.ub(64), t.loaded(A), t.ub(64, name="work"), 1, 8, 8)
    (error,) = t.run().errors
    assert error.code == "out-of-bounds" and "511 of work" in error.message


def test_matrix_transpose(t):
    dst = t.ub(512, "float16")
    t.vec_trans(dst, t.loaded(ramp(512, "float16")), 2, 1, 1)
    np.testing.assert_array_equal(result(t, dst), ramp(512).reshape(2, 16, 16).mT.ravel())


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("apart", [False, True], ids=["one tensor", "a tensor for each block"])
def test_block_lists_transpose(t, dtype, apart):
    width = 32 // np.dtype(dtype).itemsize
    matrix = ramp(16 * width, dtype).reshape(16, width)
    whole, dst = t.loaded(matrix.ravel()), t.ub(matrix.size, dtype)
    rows = [t.loaded(matrix[row].copy()) if apart else whole[row * width] for row in range(16)]
    t.vnchwconv(False, False, [dst[row * width] for row in range(16)], rows, 1, 0, 0)
    np.testing.assert_array_equal(result(t, dst), matrix.T.ravel())


def test_a_lone_repeat_of_a_list_transpose_starts_one_stride_on(t):
    src, dst = t.loaded(ramp(272, "float16")), t.ub(256, "float16")
    lists = ([tensor[row * 16] for row in range(16)] for tensor in (dst, src))
    t.vec_trans_scatter(False, False, *lists, 1, 0, 1)
    np.testing.assert_array_equal(result(t, dst), ramp(272)[16:].reshape(16, 16).T.ravel())


def test_move_strides_are_gaps_and_tensor_mov_lists_them_the_other_way(t):
    x, first, second = t.input(ramp(64)), t.ub(16), t.ub(16)
    t.data_move(first, x[3], 0, 2, 1, 2, 0)
    t.tensor_mov(second, x[3], "", 2, 1, 0, 2)
    t.keep(first)
    assert (
        result(t, second).tolist() == t.output_arrays[0].tolist() == [*range(3, 11), *range(27, 35)]
    )


def test_padded_moves_count_bytes(t):
    x, y, ub = t.input(ramp(7)), t.output(6), t.ub(16)
    t.data_move_pad(ub, x, 2, 12, 0, 4, right_padding=4, left_padding=1, padding_value=-1)
    t.data_move_pad(y, ub, 2, 12, 0, 0)
    t.keep(ub)
    assert t.run().findings == ()
    assert t.output_arrays[0].tolist() == [-1, 0, 1, -1, 4, 5]
    assert t.output_arrays[1][:8].tolist() == [-1, 0, 1, 2, -1, -1, -1, -1]


def test_atomic_moves_from_all_cores_add_up(t):
    y, ub = t.output(8, is_atomic_add=True), t.loaded(ramp(8))
    with t.for_range(0, 4, block_num=4):
        t.set_atomic_add("float32")
        t.data_move(y, ub, 0, 1, 1, 0, 0)
        t.set_atomic_add(0)
    assert t.run().findings == ()
    np.testing.assert_array_equal(t.output_arrays[0], 4 * ramp(8))


def test_what_is_not_modelled_is_unsupported_and_what_does_not_exist_is_missing(t):
    with pytest.raises(Unsupported) as caught:
        t.load_image()
    assert "Tik.load_image" in caught.value.finding.message
    assert caught.value.finding.file == __file__
    with pytest.raises(Unsupported, match="int64"):
        t.vec_rec(8, t.ub(8, "int64"), t.ub(8, "int64"), 1, 8, 8)
    with pytest.raises(AttributeError):
        t.vsubs()


@pytest.mark.parametrize(
    ("soc", "largest"), [("Ascend910A", 65504), ("Ascend310B1", 65504), ("Ascend910B1", np.inf)]
)
@pytest.mark.parametrize("rows", [1, 40])
def test_overflow_saturates_where_the_chip_has_no_other_mode(soc, largest, rows):
    with tracing(soc) as t:
        ub = t.loaded(np.tile(np.float16([60000, -60000, 1, 2]), 4 * rows))
        with t.for_range(0, rows) as row:
            t.vec_muls(16, ub[row * 16], ub[row * 16], 2, 1, 8, 8)
        t.keep(ub)
        (result,) = t.results()
    np.testing.assert_array_equal(result, np.tile([largest, -largest, 2, 4], 4 * rows))


def test_int64_arithmetic_has_32_lanes():
    values = (ramp(64, "int64") - 9) << 33
    with tracing() as t:
        x, y = t.loaded(values), t.ub(64, "int64")
        t.vec_dup(32, y, 3, 2, 8)
        t.vec_mul(32, y, x, y, 2, 8, 8, 8)
        t.vec_adds(32, y, y, 1 << 40, 2, 8, 8)
        t.keep(y)
        (result,) = t.results()
    np.testing.assert_array_equal(result, values * 3 + (1 << 40))
