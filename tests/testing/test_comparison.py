"""The default rule, on results that NumPy computes in the kernel's place."""

import math

import numpy as np
import pytest

from opbuild.model.diagnostic import Location
from opbuild.model.tolerance import Tolerance
from opbuild.sim.machine.numbers.conversion import numpy_dtype
from opbuild.testing.comparison import compare
from opbuild.testing.comparison.rounding import Rounding, RoundingOf
from opbuild.testing.mismatch import describe_mismatch
from tests.testing.formulas import OneLine

NAN, INF = float("nan"), float("inf")
FLOATS = ["float16", "bfloat16", "float32"]


def stated(**amounts):
    return Tolerance(Location("tests.yaml"), **amounts)


def drawn(dtype, *shape, bound=2, seed=0):
    return np.random.default_rng(seed).uniform(-bound, bound, shape).astype(numpy_dtype(dtype))


def judged(golden, inputs, actual, tolerance=None):
    def rerun(prepare):
        given = [x if isinstance(x, float) else x.astype(np.float64) for x in inputs]
        with np.errstate(all="ignore"):
            return {"y": [np.asanyarray(golden(*map(prepare, given)))]}

    [expected] = rerun(lambda value: value)["y"]
    reference = RoundingOf(Rounding(rerun, 1), "y", 0)
    return compare(actual, expected, actual.dtype.name, tolerance, reference)


def passes(golden, inputs, actual, tolerance=None):
    return not judged(golden, inputs, actual, tolerance).wrong.any()


def wide(x):
    return x.astype(np.float64)


@pytest.mark.parametrize(
    ("dtype", "actual", "expected", "is_wrong"),
    [
        ("float16", [NAN, 1], [1, 1], True),
        ("float16", [INF, 1], [1, 1], True),
        ("float16", [1, 1], [INF, 1], True),
        ("float16", [-INF, 1], [INF, 1], True),
        ("float16", [65504, 1], [INF, 1], False),
        ("float16", [65000, 1], [INF, 1], True),
        ("float16", [-65504, 1], [INF, 1], True),
        ("float16", [NAN, INF, 1], [NAN, INF, 1], False),
        ("float16", [NAN, INF, 2], [NAN, INF, 1], True),
        ("float16", [1.003], [1], False),
        ("float16", [1.005], [1], True),
        ("float16", [-10000, -3], [-10000, 0.125], True),
        ("float16", [-10000] * 99 + [0.2], [-10000] * 99 + [0.1], True),
        ("float32", [0], [0.009], True),
        ("float32", [1e-9, 1], [0, 1], False),
        ("float32", [1e-27], [0], False),
        ("float32", [1e-20], [0], True),
        ("float64", [1e300, 0], [1e300, 1e300], True),
        ("complex64", [1 + 1j], [1 - 1j], True),
        ("int32", [1001], [1000], True),
        ("int64", [2**62 + 1], [2**62], True),
        ("int8", [0], [50], True),
        ("bool", [True], [False], True),
        ("float32", [], [], False),
    ],
)
def test_without_a_golden_to_run_again(dtype, actual, expected, is_wrong):
    result = compare(np.array(actual, dtype), np.array(expected, dtype), dtype)
    assert result.wrong.any() == is_wrong


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("scale", [0.125, 1e-3])
@pytest.mark.parametrize("threshold", [-1.99, 0, 1.9])
def test_large_values_hide_no_other_error(dtype, scale, threshold):
    def golden(x):
        return np.where(x < threshold, -10000.0, x * scale)

    x = drawn(dtype, 4096)
    assert passes(golden, [x], golden(wide(x)).astype(x.dtype))
    off = np.where(x < threshold, -10000.0, wide(x) * scale * 1.1)
    assert not passes(golden, [x], off.astype(x.dtype))


def softmax(x):
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def gelu(x):
    return x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2


@pytest.mark.parametrize("golden", [lambda x: 2 * x, lambda x: x / 64, softmax, gelu])
def test_bfloat16_that_is_four_percent_off_fails(golden):
    x = drawn("bfloat16", 8, 64, bound=1)
    assert passes(golden, [x], golden(wide(x)).astype(x.dtype))
    assert not passes(golden, [x], (1.04 * golden(wide(x))).astype(x.dtype))


def test_what_the_vendors_standard_refuses_fails():
    x = drawn("float16", 4096, bound=100)
    result = judged(lambda x: 2 * x, [x], (2.006 * wide(x)).astype(x.dtype))
    assert result.wrong.any() and result.by_standard


def test_an_all_zero_wide_softmax_fails():
    x = drawn("float16", 50_000, bound=1)
    assert judged(softmax, [x], np.zeros_like(x)).wrong.all()


def test_long_sums_pass_in_any_order():
    def golden(x):
        return x.sum(axis=1)

    for x in (drawn("float32", 40, 100_000), abs(drawn("float32", 4, 100_000))):
        one_by_one = np.add.accumulate(x, axis=1)[:, -1]
        assert passes(golden, [x], one_by_one)
        assert not passes(golden, [x], np.add.accumulate(x[:, 16:], axis=1)[:, -1])

    x = partial = drawn("float16", 200, 1024)
    while partial.shape[1] > 1:
        partial = partial[:, ::2] + partial[:, 1::2]
    result = judged(golden, [x], partial[:, 0])
    assert not result.wrong.any() and result.cancelled


def test_a_float16_sum_that_stalls_fails():
    x = abs(drawn("float16", 8, 8192))
    assert not passes(lambda x: x.sum(axis=1), [x], np.add.accumulate(x, axis=1)[:, -1])


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize(
    ("golden", "kernel"),
    [
        (lambda x, y: x * x - y * y, lambda x, y: x * x - y * y),
        (lambda x, y: (x - y) * 3, lambda x, y: 3 * x - 3 * y),
        (lambda x, y: np.tanh(x), lambda x, y: (np.exp(2 * x) - 1) / (np.exp(2 * x) + 1)),
        (lambda x, y: np.logaddexp(0, x), lambda x, y: np.log(1 + np.exp(x))),
        (lambda x, y: x / (1 + np.exp(-x)), lambda x, y: x * (np.tanh(x / 2) + 1) / 2),
    ],
)
def test_terms_that_cancel_pass(dtype, golden, kernel):
    inputs = [drawn(dtype, 20_000, bound=5, seed=seed) for seed in (1, 2)]
    assert passes(golden, inputs, kernel(*inputs))
    assert not passes(golden, inputs, kernel(*inputs) + np.dtype(dtype).type(0.05))


def test_an_attribute_is_rounded_too():
    x = drawn("float32", 1000)
    actual = (1 - np.float32(0.99999)) * x
    assert passes(lambda x, beta: (1 - beta) * x, [x, 0.99999], actual)


def test_a_golden_whose_steps_cannot_be_seen():
    def golden(x):
        return np.array([v * (1 + math.erf(v / math.sqrt(2))) / 2 for v in x.tolist()])

    x = drawn("float32", 2000, bound=6)
    erf = np.vectorize(math.erf)(wide(x) / math.sqrt(2)).astype(np.float32)
    assert passes(golden, [x], x * (1 + erf) / 2)
    assert not passes(golden, [x], np.where(x < -3, 0, x * (1 + erf) / 2))


def stored(values, dtype):
    result = np.empty(values.shape, dtype)
    result[:] = values
    return result


@pytest.mark.parametrize(
    "golden",
    [
        lambda x, y, z: stored(x * y + z, np.float16),
        lambda x, y, z: stored(x * y + z, np.float32),
        lambda x, y, z: np.float32(x * y + z),
        lambda x, y, z: np.asarray(x, np.float32) * y + z,
        lambda x, y, z: np.multiply(x, y, dtype=np.float32) + z,
    ],
)
def test_a_golden_that_narrows_its_floats(golden):
    x, y, z = (drawn("float16", 20_000, bound=5, seed=seed) for seed in range(3))
    assert passes(golden, [x, y, z], x * y + z)
    assert not passes(golden, [x, y, z], x * y + z * np.float16(1.02))


def gelu_in_a_loop(x):
    y = np.zeros_like(x)
    for index in range(x.size):
        y[index] = x[index] * (1 + math.erf(x[index] / math.sqrt(2))) / 2
    return y


@pytest.mark.parametrize(
    "golden",
    [
        gelu_in_a_loop,
        lambda x: x * np.array([(1 + math.erf(v / math.sqrt(2))) / 2 for v in x]),
        lambda x: gelu(np.asarray(x + 0)),
    ],
)
def test_a_golden_whose_steps_are_seen_in_part(golden):
    x = drawn("float32", 2000, bound=6)
    erf = np.vectorize(math.erf)(wide(x) / math.sqrt(2)).astype(np.float32)
    assert passes(golden, [x], x * (1 + erf) / 2)
    assert not passes(golden, [x], np.where(x < -3, 0, x * (1 + erf) / 2))


def test_a_mask_value_hides_no_error_where_the_steps_are_not_seen():
    def golden(x, scale=1e-4):
        return np.where(np.asarray(x) < 0, -10000, np.asarray(x) * scale)

    x = drawn("float16", 1000)
    assert passes(golden, [x], golden(wide(x)).astype(x.dtype))
    assert not passes(golden, [x], golden(wide(x), 1.05e-4).astype(x.dtype))


def test_small_values_keep_their_own_allowance_in_an_array_of_goldens_own():
    x = drawn("float16", 1000)
    x[::2] /= 1000
    actual = np.where(abs(x) < 0.01, 0, x * 2)
    assert not passes(lambda x: stored(x * 2, np.float64), [x], actual)


def test_a_softmax_whose_sum_is_spread_out_is_no_sigmoid():
    x = drawn("float16", 20_000)
    assert not passes(lambda x: np.exp(x) / np.tile(np.exp(x).sum(), x.size), [x], 0 * x)


@pytest.mark.parametrize("step", [np.sign, lambda x: np.where(x > 0, 1.0, 0.0)])
def test_a_sum_that_cancels_may_fall_on_either_side_of_a_step(step):
    x, y, z = (drawn("float16", 200_000, bound=5, seed=seed) for seed in range(3))

    def golden(x, y, z):
        return step(x * y + z) + 0 * x

    actual = golden(x, y, z).astype(x.dtype)
    assert (actual != golden(wide(x), wide(y), wide(z))).any()
    assert passes(golden, [x, y, z], actual)
    assert not passes(golden, [x, y, z], golden(x, y, z * np.float16(1.02)).astype(x.dtype))


@pytest.mark.parametrize(
    "scaled",
    [
        lambda x, top: x / (top / 127),
        lambda x, top: x * 127 / top,
        lambda x, top: np.clip(x * (127 / top), -128, 127),
    ],
)
def test_a_tie_behind_a_rounded_scale_may_fall_on_either_side(scaled):
    def golden(x, top):
        return np.rint(scaled(x, top))

    top = abs(drawn("float16", 1000)).astype(np.float32) + 1
    actual = np.rint(top / 2 * (1 / top * 127)).astype(np.int8)
    assert set(actual) == {63, 64}
    assert passes(golden, [top / 2, top], actual)
    assert not passes(golden, [top / 2, top], actual - 1)


@pytest.mark.parametrize(("step", "x", "scale"), [(np.rint, 5, 2), (np.floor, 9, 3)])
def test_an_exact_quotient_stays_on_its_side(step, x, scale):
    inputs = [np.float32([x]), np.float32([scale])]
    actual = np.int8([3 if step is np.rint else 2])
    assert not passes(lambda x, scale: step(x / scale), inputs, actual)


def test_a_golden_that_draws_at_random_excuses_nothing():
    random, x = np.random.default_rng(0), drawn("float32", 100)
    assert not passes(lambda x: x * random.random(x.shape), [x], x)


def test_rounding_to_decimals_is_a_step():
    x = drawn("float16", 20_000, bound=5)
    assert passes(lambda x: np.round(x, 1), [x], np.rint(x * 10) / 10)
    assert not passes(lambda x: np.round(x, 1), [x], np.floor(x * 10) / 10)


def test_a_tie_between_rounded_values_stays_a_tie():
    def golden(x, y):
        return np.where(x * y == (x * y).max(axis=1, keepdims=True), y, 0)

    x, y = (drawn("float32", 20, 100, seed=seed) for seed in (1, 2))
    assert passes(golden, [x, y], golden(x, y))
    assert not passes(golden, [x, y], 0 * x)


def test_integers_that_golden_returns_as_floats_must_be_exact(tmp_path):
    tests = "cases: {large: {inputs: {a: {shape: [16], range: [100000000, 200000000]}}}}"
    project = OneLine(tmp_path, "a.astype(np.float64)", "int32", tests)
    through_float = 'dsl.round(dsl.cast_to(a, "float32"))'
    assert project.errors(through_float, "ut") == {"int32": {"mismatch"}}


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("golden", "kernel"),
    [
        (lambda x: np.where(x > 1, x, 0), lambda x: np.where(x >= 1, x, 0)),
        (lambda x: np.where(2 * x > 1, x, 0), lambda x: np.where(2 * x >= 1, x, 0)),
        (np.rint, lambda x: np.floor(x + 0.5)),
        (lambda x: np.rint(x / 2).astype(np.int32), lambda x: np.ceil(x / 2).astype(np.int32)),
    ],
)
def test_a_jump_is_no_rounding_noise(dtype, golden, kernel):
    x = np.array([0.5, 1, 2, 2.5], numpy_dtype(dtype))
    actual = kernel(wide(x))
    assert not passes(golden, [x], actual if actual.dtype.kind == "i" else actual.astype(x.dtype))


def test_a_rounded_value_may_fall_on_either_side_of_a_step():
    def golden(x, scale):
        return np.clip(np.rint(x * scale), -128, 127)

    x, scale = (drawn("float32", 1_000_000, bound=11, seed=seed) for seed in (1, 2))
    actual = golden(x, scale).astype(np.int8)
    assert (actual != golden(wide(x), wide(scale))).any()
    assert passes(golden, [x, scale], actual)
    assert not passes(golden, [x, scale], golden(x.astype(np.float16), scale).astype(np.int8))


def test_a_constant_may_be_rounded_before_it_is_compared():
    x = np.float16([0.3, 1])
    assert passes(lambda x: np.where(x > 0.3, x, 0), [x], np.float16([0, 1]))


def test_a_subnormal_may_round_to_either_neighbour_but_not_to_zero():
    step = np.finfo(np.float16).smallest_subnormal
    expected = np.array([47, 47, 47, 1], np.float16) * step
    actual = np.array([46, 48, 49, 0], np.float16) * step
    assert compare(actual, expected, "float16").wrong.tolist() == [False, False, True, True]
    assert compare(actual, expected, "float16", stated(number=0)).wrong.all()


@pytest.mark.parametrize(
    ("dtype", "ufunc", "count", "low"),
    [
        ("float16", np.multiply, 60, -2),
        ("float16", np.divide, 300, 0.5),
        ("float32", np.divide, 6000, 0.5),
    ],
)
def test_a_running_product_may_pass_through_the_subnormals(dtype, ufunc, count, low):
    def scatter(start, factors):
        ufunc.at(result := start.copy(), np.arange(len(factors)) % 2, factors)
        return result

    start = drawn(dtype, 3, 400)
    factors = np.random.default_rng(1).uniform(low, 2, (count, 400)).astype(dtype)
    actual = scatter(start, factors)
    assert passes(scatter, [start, factors], actual)
    assert not passes(scatter, [start, factors[:8]], scatter(start, factors[:7]))
    assert not passes(scatter, [start, factors], actual + np.dtype(dtype).type(1e-5))


def test_a_real_output_takes_no_imaginary_part(tmp_path):
    tests = "cases: {one: {inputs: {a: {shape: [24]}}}}"
    twice = "dsl.vmuls(a, 2.0)"
    project = OneLine(tmp_path, "2 * a + 1j", tests=tests)
    assert project.errors(twice, "ut") == {"float32": {"golden"}}
    assert "golden gives y an imaginary part, but y is float32" in project.last.output
    project.replace("operators/one/golden.py", "2 * a + 1j", "2 * np.fft.ifft(np.fft.fft(a))")
    assert project.errors(twice, "ut") == {}


def test_atol_and_rtol_are_the_whole_allowance():
    x = np.float32([0, 0, 100, 100])
    actual = np.float32([0.09, 0.11, 101.09, 101.11])
    result = judged(lambda x: x, [x], actual, stated(rtol=0.01, atol=0.1))
    assert result.wrong.tolist() == [False, True, False, True]


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64", "uint64"])
def test_atol_counts_steps_of_integers(dtype):
    limits = np.iinfo(dtype)
    expected = np.array([limits.max, limits.max, limits.max, limits.min], dtype)
    actual = np.array([limits.max - 1, limits.max - 2, limits.min, limits.min + 1], dtype)
    wrong = compare(actual, expected, dtype, stated(atol=1)).wrong
    assert wrong.tolist() == [False, True, True, False]


def test_a_mismatch_names_the_output_and_the_largest_error():
    actual, expected = np.int8([[1, 5], [3, 100]]), np.int8([[1, 2], [3, -100]])
    assert describe_mismatch("y", actual, expected, actual != expected) == (
        "2 of 4 elements of y differ from golden; first, y[0, 1] is 5, not 2;"
        " worst, y[1, 1] is 100, not -100; the largest error is 200"
    )
