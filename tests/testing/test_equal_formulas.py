"""NaN and infinity, where golden and the kernel have different formulas."""

import numpy as np
import pytest

from opbuild.testing.comparison import compare
from opbuild.testing.comparison.formulas import by_nearest_formula
from opbuild.testing.comparison.rounding import Rounding, RoundingOf
from tests.testing.formulas import OneLine

NAN, INF = float("nan"), float("inf")
ROWS, COLUMNS = 40, 50
TARGETS = np.arange(ROWS) * 7 % COLUMNS
ONE_HOT = TARGETS[:, None] == np.arange(COLUMNS)


def drawn(*mixed, shape=(ROWS, COLUMNS), seed=0):
    random = np.random.default_rng(seed)
    values = random.uniform(-2, 2, shape)
    if mixed:
        values = np.where(random.random(shape) < 0.3, random.choice(mixed, shape), values)
    return values.astype(np.float32)


def passes(golden, kernel, *inputs):
    """The kernel must differ from golden in where it has NaN."""

    def recompute(prepare):
        given = [x.astype(np.float64) if isinstance(x, np.ndarray) else x for x in inputs]
        return golden(*(x if isinstance(x, bool) else prepare(x) for x in given))

    with np.errstate(all="ignore"):
        actual, expected = kernel(*inputs).astype(np.float32), recompute(lambda x: x)
        if not any(np.isnan(x).any() for x in inputs):
            actual[np.isnan(expected)] = NAN
        assert (np.isnan(actual) != np.isnan(expected)).any()
        reference = RoundingOf(Rounding(lambda prepare: {"y": [recompute(prepare)]}, 1), "y", 0)
        fair = by_nearest_formula(actual, expected, recompute)
        return not compare(actual, fair, "float32", None, reference).wrong.any()


def moving_average(a, b):
    a *= 0.9
    a += 0.1 * b
    return a


@pytest.mark.parametrize(
    ("golden", "kernel"),
    [
        (lambda a, b: b * a * (1 - a), lambda a, b: b * (a - a * a)),
        (lambda a, b: (1 - a) * a * b, lambda a, b: b * a - b * a * a),
        (lambda a, b: b * (1 - a**2), lambda a, b: b - b * a * a),
        (lambda a, b: 0.9 * a + 0.1 * b, lambda a, b: a + 0.1 * (b - a)),
        (moving_average, lambda a, b: a + 0.1 * (b - a)),
        (lambda a, b: (a * (1 - a)).T[::2].astype(np.float32), lambda a, b: (a - a * a).T[::2]),
        (lambda a, b: (a * (1 - a)).sum(axis=1), lambda a, b: (a - a * a).sum(axis=1)),
    ],
)
def test_an_infinity_may_cancel_in_an_equal_formula(golden, kernel):
    assert passes(golden, kernel, drawn(INF, -INF), drawn(INF, -INF, seed=1))


def blend(condition, one, other):
    return condition * one + ~condition * other


def gelu(a, tanh=np.tanh):
    return a * (1 + tanh(0.8 * (a + 0.044715 * a**3))) / 2


def tanh_by_exp(a):
    return 1 - 2 * np.exp(-a) / (np.exp(a) + np.exp(-a))


def nan_for_infinity(golden):
    return lambda a, b: np.where(np.isinf(result := golden(a, b)), NAN, result)


@pytest.mark.parametrize(
    "golden",
    [
        lambda a, b: a,
        lambda a, b: a + b,
        lambda a, b: a - b,
        lambda a, b: a * b,
        lambda a, b: np.exp(2 * a),
        lambda a, b: np.maximum(a, 0),
        lambda a, b: np.logaddexp(a, b),
        lambda a, b: gelu(a),
        lambda a, b: (abs(a - b) - 0.5) * b,
        lambda a, b: b * 0.125 + a,
        lambda a, b: np.where(b > 0, -INF, b * 0.125 + 1),
    ],
)
def test_any_other_infinity_must_stay(golden):
    assert not passes(golden, nan_for_infinity(golden), drawn(INF, -INF), drawn(seed=1))


def test_an_infinity_that_may_cancel_may_not_become_finite():
    def kernel(a):
        return np.where(a == -INF, 0, a - a * a)

    assert not passes(lambda a: a * (1 - a), kernel, drawn(INF, -INF))


def test_a_finite_result_of_an_infinity_must_stay():
    assert not passes(lambda a: np.tanh(2 * a + 1), lambda a: tanh_by_exp(2 * a + 1), drawn(-INF))


@pytest.mark.parametrize("switch", [False, 0.0, ONE_HOT, ONE_HOT.astype(np.uint8)])
def test_a_kernel_may_skip_what_golden_multiplies_by_zero(switch):
    def passes_with(kernel):
        inputs = [drawn(NAN), drawn(seed=1), drawn(seed=2)]
        return passes(lambda a, b, c: a * a * switch + (b * c - 0.3), kernel, *inputs)

    assert passes_with(lambda a, b, c: np.where(switch, a * a, 0) + (b * c - 0.3))
    assert not passes_with(lambda a, b, c: np.where(switch, a * a, 0) + (b * c - 0.31))
    assert not passes_with(lambda a, b, c: np.nan_to_num(a * a * switch + (b * c - 0.3)))


def test_a_mask_from_another_input_may_be_a_select():
    inputs = [drawn(NAN), drawn(seed=1)]
    assert passes(lambda a, b: a * (b > 0), lambda a, b: np.where(b > 0, a, 0), *inputs)


@pytest.mark.parametrize(
    "golden", [lambda a: a * (a > 0), lambda a: a * ~(a <= 0), lambda a: a * (a > 0).astype(float)]
)
def test_a_nan_does_not_mask_itself(golden):
    assert not passes(golden, lambda a: np.where(a > 0, a, 0), drawn(NAN))


def test_a_zero_in_float_data_is_no_mask():
    inputs = [drawn(NAN), drawn(0, seed=1)]
    assert not passes(lambda a, b: a * b, lambda a, b: np.where(b == 0, 0, a * b), *inputs)


def at_targets(gradient, total):
    result = np.zeros((ROWS, COLUMNS))
    result[np.arange(ROWS), TARGETS] = -gradient
    return result / total


@pytest.mark.parametrize(
    "gradient", [np.float32([NAN]), np.float32([INF]), drawn(NAN, shape=ROWS, seed=3)]
)
def test_a_factor_of_the_whole_result_may_be_multiplied_in_last(gradient):
    def kernel(gradient, total):
        return ONE_HOT * -gradient[:, None] / total

    assert passes(at_targets, kernel, gradient, np.float32([3]))


def test_a_divisor_of_the_whole_result_may_leave_the_zeros():
    def kernel(gradient, total):
        return at_targets(gradient / total, 1)

    assert passes(at_targets, kernel, np.float32([2]), np.float32([NAN]))


def test_a_factor_of_one_row_may_not_reach_another():
    def kernel(gradient, total):
        return ONE_HOT * -gradient[:, None] / total + 0 * gradient.sum()

    assert not passes(at_targets, kernel, drawn(NAN, shape=ROWS, seed=3), np.float32([3]))


@pytest.mark.parametrize("value", [np.float32([0]), np.float32([NAN]), np.float32([-INF])])
def test_a_masked_value_may_not_come_through(value):
    def golden(a, value):
        return np.where(ONE_HOT, value, np.maximum(a, 0))

    def kernel(a, value):
        return blend(ONE_HOT, value, np.maximum(a, 0))

    assert not passes(golden, kernel, drawn() if value else drawn(NAN), value)


def test_nan_may_not_reach_the_padding():
    def kernel(a):
        return np.concatenate([a, 0 * a], axis=1)

    assert not passes(lambda a: np.pad(a, [(0, 0), (0, COLUMNS)]), kernel, drawn(NAN))


def test_only_a_named_case_holds_a_kernel_to_goldens_formula(tmp_path):
    project = OneLine(tmp_path, "a * (1 - a) * b", tests="generate: {elements: 100000}")
    expanded = "dsl.vmul(dsl.vsub(a, dsl.vmul(a, a)), b)"
    assert project.errors(expanded) == {}
    inputs = "{a: {shape: [4], value: .inf}, b: {shape: [4], value: 1}}"
    project.write("operators/one/tests.yaml", f"cases: {{one: {{inputs: {inputs}}}}}")
    assert project.errors(expanded, "ut") == {"float32": {"mismatch"}}
