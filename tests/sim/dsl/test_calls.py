import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from opbuild.sim import Unsupported
from opbuild.sim.tbe.build_context import Refusal
from opbuild.sim.tbe.standins.register import register_op_compute
from tests.sim.dsl.graphs import build, codes, evaluate, uniform

A, B, C = uniform(3, 8), uniform(3, 8, low=0.5, seed=1), uniform(3, 8, seed=2)

ARITHMETIC = {
    "vadd": ((A, B), A + B),
    "vsub": ((A, B), A - B),
    "vmul": ((A, B), A * B),
    "vdiv": ((A, B), A / B),
    "vmod": ((A, B), A % B),
    "vmax": ((A, B), np.maximum(A, B)),
    "vmin": ((A, B), np.minimum(A, B)),
    "vabs": ((A,), abs(A)),
    "vexp": ((A,), np.exp(A)),
    "vlog": ((B,), np.log(B)),
    "vrec": ((B, "high_precision"), 1 / B),
    "vsqrt": ((B,), B**0.5),
    "vadds": ((A, 0.5), A + 0.5),
    "vmuls": ((A, 3), A * 3),
    "vmaxs": ((A, 0.5), np.maximum(A, 0.5)),
    "vmins": ((A, 0.5), np.minimum(A, 0.5)),
    "vlrelu": ((A, 0.25), np.where(A > 0, A, A / 4)),
    "vaxpy": ((A, B, 3), 3 * A + B),
    "vmla": ((A, B, C), A * B + C),
    "vmadd": ((A, B, C), A * C + B),
    "vmaddrelu": ((A, B, C), np.maximum(A * C + B, 0)),
    "clip": ((A, 1, -0.5), A.clip(-0.5, 1)),
    "reduce_sum": ((A, -1), A.sum(1)),
    "reduce_mean": ((A, 0, True), A.mean(0, keepdims=True)),
    "reduce_max": ((A, [0, 1]), [A.max()]),
    "reduce_min": ((A, [1]), A.min(1)),
    "reduce_prod": ((A, 0), A.prod(0)),
    "transpose": ((A, [1, 0]), A.T),
    "broadcast": ((A, [2, 3, 8]), [A, A]),
    "slice": ((A, [1, 2], [3, 5]), A[1:3, 2:5]),
    "inplace_add": ((A, [2, 2, 0], B), A + np.stack([B[2], 0 * B[0], B[0] + B[1]])),
    "inplace_update": ((A, [2, 0, 1], B), B[[1, 2, 0]]),
    "gather": ((A, np.array([[7, 0], [1, 1]]), 1), A[:, [[7, 0], [1, 1]]]),
    "gather_nd": ((A, np.array([[2, 7], [0, 1], [3, 0]])), [A[2, 7], A[0, 1], 0]),
    "segment": ((A, np.array([2, 0, 2]), 4, 9), [A[1], [9] * 8, A[0] + A[2], [9] * 8]),
    "scatter": ((A, np.array([1, 5, 1]), B, "sub"), A - [[0] * 8, B[0] + B[2], [0] * 8]),
}


@pytest.mark.parametrize("call", ARITHMETIC)
def test_a_call_matches_numpy(call):
    operands, expected = ARITHMETIC[call]

    def formula(dsl, tvm, *tensors):
        remaining = iter(tensors)
        given = [next(remaining) if isinstance(x, np.ndarray) else x for x in operands]
        return getattr(dsl, call)(*given)

    result = evaluate(formula, *(x for x in operands if isinstance(x, np.ndarray)))
    assert result.shape == np.shape(expected)
    assert_allclose(result, expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("round", [-2, -2, 0, 2, 3]),
        ("round_half_up", [-3, -2, 1, 3, 3]),
        ("floor", [-3, -2, 0, 2, 2]),
        ("ceil", [-2, -1, 1, 3, 3]),
        ("trunc", [-2, -1, 0, 2, 2]),
    ],
)
def test_rounding_modes(call, expected):
    x = np.float16([-2.5, -1.75, 0.5, 2.5, 2.75])
    assert evaluate(lambda dsl, tvm, x: getattr(dsl, call)(x), x).tolist() == expected


def test_cast_to_truncates_and_saturates():
    x = np.float16([-1.75, 1.75, 300])
    assert evaluate(lambda dsl, tvm, x: dsl.cast_to(x, "int8"), x).tolist() == [-1, 1, 127]


def test_each_node_rounds_to_its_dtype():
    result = evaluate(lambda dsl, tvm, x: dsl.vadds(dsl.vadds(x, 2048), -2048), np.float16([1, 2]))
    assert result.tolist() == [0, 2]


@pytest.mark.parametrize(("soc", "expected"), [("Ascend910A", 65504), ("ascend910b", np.inf)])
def test_overflow_follows_the_chip(soc, expected):
    result = evaluate(lambda dsl, tvm, x: dsl.vmuls(x, 1000), np.float16([100, -100]), soc=soc)
    assert result.tolist() == [expected, -expected]


def test_a_scalar_may_be_an_element_of_a_tensor():
    assert_array_equal(evaluate(lambda dsl, tvm, x, s: dsl.vmuls(x, s[1]), A, B[0]), A * B[0, 1])


@pytest.mark.parametrize("mode", ["bool", "bit"])
@pytest.mark.parametrize("op_mode", ["pre-static", "static"])
def test_compare_and_select(mode, op_mode):
    x, y = A.astype("float16"), C.astype("float16")

    def formula(dsl, tvm, x, y):
        return dsl.vsel(dsl.vcmp(x, y, "gt", mode), x, 7.0)

    assert_array_equal(evaluate(formula, x, y, op_mode=op_mode), np.where(x > y, x, 7))


def test_a_bit_mask_is_packed_lowest_first():
    x = np.float16([1, 0, 0, 1, 0, 0, 0, 0])
    assert evaluate(lambda dsl, tvm, x: dsl.vcmp(x, 0.5, "gt", "bit"), x).tolist() == [0b1001]


def test_vcmpsel_defaults_to_its_operands():
    assert_array_equal(evaluate(lambda dsl, tvm, x, y: dsl.vcmpsel(x, y), A, C), np.minimum(A, C))


def test_split_and_concat_undo_each_other():
    def formula(dsl, tvm, x):
        return dsl.concat(dsl.split(x, -1, [3, 5])[::-1], 1)

    assert_array_equal(evaluate(formula, A), np.roll(A, 5, axis=1))


def test_tuple_sum():
    sums = evaluate(lambda dsl, tvm, x, y: dsl.tuple_sum([x, y], [0]), A, B)
    assert_allclose(sums, [A.sum(0), B.sum(0)], rtol=1e-5, atol=1e-6)


def test_max_pooling_ignores_its_padding():
    x = -np.arange(1, 10, dtype="float16").reshape(1, 1, 3, 3, 1).repeat(16, axis=-1)
    result = evaluate(lambda dsl, tvm, x: dsl.pooling2d(x, (2, 2), (2, 2), "MAX"), x)
    assert result[0, 0, :, 0].tolist() == [-1, -3, -7, -9]


def test_an_index_outside_is_a_finding_unless_the_kernel_allows_it():
    rows = np.array([0, 3])
    kernel, _ = build(lambda dsl, tvm, x, i: dsl.gather(x, i, 0, 0, False, False), A, rows)
    assert codes(kernel.run([A, rows], [A[:2].copy()])) == ["out-of-bounds"]


@pytest.mark.parametrize(
    ("other", "message"),
    [(uniform(8), "broadcast them"), (uniform(3, 8, dtype="float16"), "one dtype")],
)
def test_operands_must_agree(other, message):
    with pytest.raises(Refusal, match=message):
        build(lambda dsl, tvm, x, y: dsl.vadd(x, y), A, other)


def test_a_dtype_that_the_chip_lacks():
    with pytest.raises(Refusal, match="Ascend310 has no vexp for float32") as caught:
        build(lambda dsl, tvm, x: dsl.vexp(x), A, soc="Ascend310")
    assert caught.value.code == "unsupported-on-soc"


def test_the_older_api_casts_to_what_the_chip_has_and_back():
    def exp(soc):
        return evaluate(lambda dsl, tvm, x: dsl.vexp(x), A, soc=soc, api="te.lang.cce")

    assert_array_equal(exp("Ascend910A"), np.exp(A), strict=True)
    assert_array_equal(exp("Ascend310"), np.exp(A.astype("float16")).astype("float32"), strict=True)


def test_a_deliberate_cast_keeps_the_result_from_being_cast_back():
    def formula(dsl, tvm, x):
        return dsl.vabs(dsl.cast_to(x, "float16"))

    assert evaluate(formula, A, api="te.lang.cce").dtype == "float16"


def test_a_schedule_changed_by_hand_is_unsupported():
    with pytest.raises(Unsupported, match="by hand"):
        build(lambda dsl, tvm, x: dsl.auto_schedule(x)[x], A)


def test_support_bfp16_computes_in_float32_and_rounds_once():
    @register_op_compute("Twice", support_bfp16=True)
    def there_and_back(dsl, x, y):
        return dsl.vadds(dsl.vadds(x, 512), -512)

    def formula(dsl, tvm, x):
        return there_and_back(dsl, x, {"dtype": "bfloat16"})

    x = np.array([1, 3], ml_dtypes.bfloat16)
    assert_array_equal(evaluate(formula, x, soc="ascend910b", op_mode="static"), x, strict=True)


def test_dilation_spreads_and_pads():
    x = np.float16([1, 2]).reshape(1, 1, 2, 1)
    y = evaluate(lambda dsl, tvm, x: dsl.dilation(x, [1, 1, 2, 1], [1, 0, 0, 1], 9), x)
    assert_array_equal(y[0, :, :, 0], [[9, 9, 9, 9], [1, 9, 2, 9]])


@pytest.mark.parametrize("dtype", ["float16", "float32", "int32"])
def test_one_or_zero_marks_what_is_positive(dtype):
    x = np.array([-3, 0, 1, 60000], dtype)
    y = evaluate(lambda dsl, tvm, x: dsl.calculate_one_or_zero(x, [4], dtype), x, api="te.lang.cce")
    assert_array_equal(y, [0, 0, 1, 1])
