import numpy as np
import pytest

from opbuild.sim import KernelError, Unsupported
from opbuild.sim.tbe import tik
from tests.sim.tik.kernels import source_of, tracing

TO_HALF = {"quantize_params": {"mode": "fp322fp16", "mode_param": None}}


def numbers(*shape, dtype="float16"):
    """Small whole numbers, so that every sum is exact."""
    return np.random.default_rng(sum(shape)).integers(-4, 5, shape).astype(dtype)


def blocked(matrix, width=16):
    """(rows, columns) as (columns / width, rows, width)."""
    return matrix.reshape(len(matrix), -1, width).swapaxes(0, 1).copy()


def on_chip(k, length, dtype, scope, name="tile"):
    return k.Tensor(dtype, (length,), scope, name)


def in_l1(k, array):
    tile = on_chip(k, array.size, array.dtype.name, tik.scope_cbuf)
    k.data_move(tile, k.input(array), 0, 1, array.nbytes // 32, 0, 0)
    return tile


def product(k, a, b, depth=None, **options):
    width, total = 32 // a.itemsize, "int32" if a.dtype == np.int8 else "float32"
    sums = on_chip(k, len(a) * b.shape[1], total, tik.scope_cc)
    left, right = in_l1(k, blocked(a, width)), in_l1(k, blocked(b.T, width))
    k.matmul(sums, left, right, len(a), depth or len(b), b.shape[1], **options)
    return sums


def unload(k, sums, rows, columns, dtype=None, options=None):
    out = k.output(rows * columns, dtype or sums.dtype)
    k.fixpipe(out, sums, columns // 16, rows * 2, 0, 0, options)


def windows(image, pad, stride, size, dilation, value=0):
    """(C1, H, W, C0) as (windows, C1, filter height, filter width, C0)."""
    left, right, top, bottom = pad
    padded = np.pad(image, [(0, 0), (top, bottom), (left, right), (0, 0)], constant_values=value)
    reach = [(n - 1) * gap + 1 for n, gap in zip(size, dilation, strict=True)]
    views = np.lib.stride_tricks.sliding_window_view(padded, reach, axis=(1, 2))
    views = views[:, :: stride[0], :: stride[1], :, :: dilation[0], :: dilation[1]]
    return views.transpose(1, 2, 0, 4, 5, 3).reshape(-1, len(image), *size, image.shape[-1])


@pytest.mark.parametrize(
    ("soc", "dtype"), [("ascend910", "float16"), ("ascend310", "int8"), ("ascend910b", "float32")]
)
def test_matmul_ignores_what_lies_past_k_and_fixpipe_what_lies_past_m(soc, dtype):
    a, b = numbers(32, 64, dtype=dtype), numbers(64, 48, dtype=dtype)
    with tracing(soc) as k:
        unload(k, product(k, a, b, depth=61), 20, 48)
        expected = a[:20, :61].astype(int) @ b[:61].astype(int)
        np.testing.assert_array_equal(k.results()[0], blocked(expected).ravel())


def test_adding_to_sums_that_were_never_set_is_garbage():
    with tracing() as k:
        unload(k, product(k, numbers(16, 16), numbers(16, 16), init_l1out=False), 16, 16)
        [error] = k.run().errors
    assert error.code == "uninitialized"
    assert "matmul" in source_of(error)


@pytest.mark.parametrize(("rows_kept", "codes"), [(10, []), (11, ["uninitialized"])])
def test_garbage_rows_spoil_only_their_own_results(rows_kept, codes):
    with tracing() as k:
        left = on_chip(k, 256, "float16", tik.scope_cbuf)
        k.data_move(left, k.input(numbers(10, 16)), 0, 1, 10, 0, 0)
        sums = on_chip(k, 256, "float32", tik.scope_cc)
        k.matmul(sums, left, in_l1(k, numbers(16, 16)), 16, 16, 16)
        unload(k, sums, rows_kept, 16)
        assert [error.code for error in k.run().errors] == codes


def test_fixpipe_adds_scales_and_rectifies():
    a, b = numbers(16, 32, dtype="int8"), numbers(32, 32, dtype="int8")
    bias, other = numbers(32, dtype="int32"), numbers(16, 32, dtype="int32")
    scales = np.arange(1, 17, dtype=np.float16) / 4

    def scaled(by):
        return {"quantize_params": {"mode": "int322fp16", "mode_param": by}}

    with tracing() as k:
        sums = product(k, a, b)
        unload(k, sums, 16, 32, "float16", scaled(0.5) | {"bias": in_l1(k, bias)})
        unload(k, sums, 16, 32, "float16", scaled(in_l1(k, scales)) | {"relu": True})
        unload(k, sums, 16, 32, options={"element-wise-add": in_l1(k, blocked(other))})
        results = k.results()
    exact = a.astype(int) @ b
    expected = (exact + bias) / 2, np.maximum(exact * np.tile(scales, 2), 0), exact + other
    for result, matrix in zip(results, expected, strict=True):
        np.testing.assert_array_equal(result, blocked(matrix).ravel().astype(result.dtype))


def test_a_newer_chip_adds_a_bias_in_matmul_and_accumulates_in_fixpipe():
    a, b, bias = numbers(16, 16), numbers(16, 32), numbers(32, dtype="float32")
    with tracing("ascend910b") as k:
        sums = product(k, a, b, bias=in_l1(k, bias))
        out = k.output(512, is_atomic_add=True)
        k.set_atomic_add(1)
        with k.for_range(0, 8):
            k.fixpipe(out, sums, 2, 32, 0, 0)
        np.testing.assert_array_equal(k.results()[0], 8 * blocked(a @ b + bias).ravel())


def test_conv2d_pads_strides_and_dilates():
    image, weights = numbers(2, 7, 9, 16), numbers(2, 3, 2, 32, 16)
    pad, stride, dilation = [1, 2, 0, 1], [2, 1], [1, 3]
    expected = np.einsum(
        "mchwk,chwnk->mn", windows(image, pad, stride, (3, 2), dilation, 2), weights
    )
    with tracing() as k:
        sums = on_chip(k, 32 * 32, "float32", tik.scope_cc)
        operands = in_l1(k, image), in_l1(k, weights)
        k.conv2d(sums, *operands, image.shape, weights.shape, stride, pad, dilation, 2)
        unload(k, sums, len(expected), 32, "float16", TO_HALF)
        np.testing.assert_array_equal(k.results()[0], blocked(expected).ravel())


def test_mmad_adds_to_a_broadcast_bias_and_reaches_ub():
    a, b, bias = numbers(16, 32), numbers(32, 16), numbers(16, dtype="float32")
    with tracing() as k:
        left = on_chip(k, 512, "float16", tik.scope_ca)
        right = on_chip(k, 512, "float16", tik.scope_cb)
        sums = on_chip(k, 256, "float32", tik.scope_cc)
        k.load2dv1(left, k.input(blocked(a)[::-1].copy()), 1, 2, 1, 0, addr_mode="dec")
        k.load2dv1(right, in_l1(k, b), 0, 2, 1, 0, True)
        k.broadcast_ub_to_l0c(sums, k.loaded(bias), 1, 1, 0, 0)
        k.mmad(sums, left, right, 16, 32, 16, 1)
        plain, rectified = k.ub(256), k.ub(256, "float16")
        k.data_move(plain, sums, 0, 1, 1, 0, 0)
        k.tensor_mov(rectified, sums, "m", 1, 1, 0, 0, relu=True)
        k.keep(plain)
        k.keep(rectified)
        results = k.results()
    np.testing.assert_array_equal(results[0], (a @ b + bias).ravel())
    np.testing.assert_array_equal(results[1], np.maximum(a @ b + bias, 0).ravel())


def test_mmad_reads_a_lone_row_as_a_vector():
    a = numbers(256)
    with tracing() as k:
        left = on_chip(k, 256, "float16", tik.scope_ca)
        right = on_chip(k, 768, "float16", tik.scope_cb)
        sums = on_chip(k, 256, "float32", tik.scope_cc)
        k.load2dv1(left, k.input(a), 0, 1, 1, 0)
        k.tensor_padding_with_matrix(right, 3, 2.0)
        k.mmad(sums, left, right, 1, 48, 16, 0)
        unload(k, sums, 1, 16)
        assert k.results()[0].tolist() == [2 * a[:48].sum()] * 16


def test_nd2nz_pads_rows_with_zeros():
    matrix = numbers(4, 20)
    with tracing("ascend910b") as k:
        tile = on_chip(k, 128, "float16", tik.scope_cbuf)
        k.data_move_multi_nd2nz(tile, k.input(matrix), 1, 4, 20, 0, 20, 4, 1, 0)
        k.keep(tile)
        expected = blocked(np.pad(matrix, [(0, 0), (0, 12)]))
        np.testing.assert_array_equal(k.results()[0], expected.ravel())


def test_load3dv1_steps_through_taps_or_windows():
    image, pad = numbers(2, 8, 6, 16), [1, 1, 1, 1]
    expected = windows(image, pad, (1, 1), (3, 3), (1, 1), -9).reshape(48, 18, 16)
    sliding = 1, 1, 3, 3, 1, 1
    with tracing() as k:
        source, taps, rows = in_l1(k, image), k.ub(768, "float16"), k.ub(512, "float16")
        # From the ninth window, whose corner is at row 0 and column 1.
        k.load3dv1(taps, source, pad, 8, 6, 0, 1, 2, 1, 0, *sliding, 1, 0, 3, 0, -9)
        k.load3dv1(rows, source, pad, 8, 6, 1, 2, 0, 1, 0, *sliding, 1, 1, 2, 0, -9)
        k.keep(taps)
        k.keep(rows)
        results = k.results()
    np.testing.assert_array_equal(results[0], expected[8:24, 7:10].swapaxes(0, 1).ravel())
    np.testing.assert_array_equal(results[1], expected[8:40, 11].ravel())


def test_load3dv2_feeds_mmad():
    image, weights, pad = numbers(2, 8, 6, 16), numbers(16, 48), [1, 1, 1, 1]
    matrix = windows(image, pad, (1, 1), (3, 3), (1, 1)).reshape(48, -1)
    with tracing("ascend310p") as k:
        left = on_chip(k, 32 * 48, "float16", tik.scope_ca)
        right = on_chip(k, 768, "float16", tik.scope_cb)
        sums = on_chip(k, 512, "float32", tik.scope_cc)
        k.load3dv2(left, in_l1(k, image), pad, 8, 6, 32, 48, 32, 128, 16, 1, 1, 3, 3, 1, 1)
        k.load2dv2(right, in_l1(k, blocked(weights)), 0, 3, 0, 1, 0)
        k.mmad(sums, left, right, 32, 48, 16, 0)
        unload(k, sums, 32, 16)
        np.testing.assert_array_equal(k.results()[0], (matrix[16:, 128:176] @ weights.T).ravel())


def test_col2img_adds_one_tap_and_drops_the_padding():
    image, rows = numbers(8, 8, 16), numbers(4, 4, 16)
    expected = image.copy()
    expected[1:7:2, 0::2] += rows[1:]
    with tracing() as k:
        target = k.loaded(image)
        k.col2img(target, k.loaded(rows), [1, 0, 1, 0], 8, 8, 1, 0, -1, -1, 2, 2, 3, 3, 1, 1, 1)
        k.keep(target)
        np.testing.assert_array_equal(k.results()[0], expected.ravel())


def test_a_product_that_passes_its_buffer_stops_the_core():
    with tracing() as k:
        sums, tile = on_chip(k, 256, "float32", tik.scope_cc), in_l1(k, numbers(32, 16))
        k.matmul(sums, tile, tile, 32, 16, 16)
        assert [error.code for error in k.run().errors] == ["out-of-bounds"]


def test_an_impossible_convolution_is_refused_before_it_is_planned():
    with tracing() as k:
        sums, tile = on_chip(k, 256, "float32", tik.scope_cc), in_l1(k, numbers(32, 16))
        shapes = [256, 300, 300, 16], [256, 255, 255, 16, 16]
        k.conv2d(sums, tile, tile, *shapes, [1, 1], [0] * 4, [1, 1])
        [error] = k.run().errors
    assert "cannot fit L1" in error.message


def test_each_memory_has_its_own_capacity():
    with tracing("ascend910b") as k, pytest.raises(KernelError, match="L0C"):
        on_chip(k, 32 * 1024 + 256, "float32", tik.scope_cc)


@pytest.mark.parametrize(
    ("soc", "refusal", "text", "call"),
    [
        ("ascend910", KernelError, "must be in L1", lambda k, c, ub: k.matmul(c, ub, ub, 1, 1, 1)),
        ("ascend910", KernelError, "fp322fp16", lambda k, c, ub: k.fixpipe(ub, c, 1, 2, 0, 0)),
        ("ascend910b", KernelError, "no path", lambda k, c, ub: k.data_move(ub, c, 0, 1, 1, 0, 0)),
        ("ascend910", Unsupported, "mode", lambda k, c, ub: k.tensor_mov(ub, c, "sc", 1, 1, 0, 0)),
    ],
)
def test_refusals(soc, refusal, text, call):
    with tracing(soc) as k, pytest.raises(refusal, match=text):
        call(k, on_chip(k, 256, "float32", tik.scope_cc), k.ub(256, "float16"))
