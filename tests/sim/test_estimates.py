"""The 8-bit estimates of reciprocals and reciprocal roots, and how the front ends give them."""

import math

import numpy as np
import pytest

from opbuild.sim.machine.numbers.reciprocals import reciprocal_estimate, rsqrt_estimate
from tests.sim.dsl.graphs import build
from tests.sim.tik.kernels import source_of, tracing

X = np.random.default_rng(3).uniform(0.1, 50, 64).astype(np.float32)


def reciprocal_in_integers(value):
    fraction, exponent = math.frexp(value)
    steps = (2**19 // (2 * int(fraction * 512) + 1) + 1) // 2
    return math.ldexp(steps, -8 - exponent)


def rsqrt_in_integers(value):
    fraction, exponent = math.frexp(value)
    middle = (2 * int(fraction * 256) + 1) * (1 if exponent % 2 else 2)
    steps = (math.isqrt((2**28 - 1) // middle) + 1) // 2
    return math.ldexp(steps, -8 - (exponent + 1) // 2)


@pytest.mark.parametrize(
    ("estimate", "formula"),
    [(reciprocal_estimate, reciprocal_in_integers), (rsqrt_estimate, rsqrt_in_integers)],
)
@pytest.mark.parametrize(("dtype", "least", "most"), [("float32", -128, 125), ("float16", -16, 13)])
def test_estimates_equal_the_integer_formula(estimate, formula, dtype, least, most):
    values = (2 ** np.random.default_rng(1).uniform(least, most, (3, 10_000))).astype(dtype)
    expected = [formula(value) for value in values.ravel().tolist()]
    assert estimate(values).ravel().tolist() == expected


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_special_values(dtype):
    limits = np.finfo(dtype)
    values = np.array([1, -1, 0.0, -0.0, np.inf, -np.inf, np.nan, limits.max], dtype)
    reciprocals = [511 / 512, -511 / 512, np.inf, -np.inf, 0, 0, np.nan, 2.0**-limits.maxexp]
    roots = [511 / 512, np.nan, np.inf, -np.inf, 0, np.nan, np.nan, 2.0 ** (-limits.maxexp / 2)]
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(reciprocal_estimate(values), reciprocals)
        np.testing.assert_array_equal(rsqrt_estimate(values), roots)


@pytest.mark.parametrize(
    ("call", "estimate"), [("rec", reciprocal_estimate), ("rsqrt", rsqrt_estimate)]
)
def test_tik_estimates_unless_in_high_precision(call, estimate):
    with tracing() as t:
        x, coarse, fine = t.loaded(X), t.ub(64), t.ub(64)
        getattr(t, f"vec_{call}")(64, coarse, x, 1, 8, 8)  # noted
        getattr(t, f"vec_{call}_high_preci")(64, fine, x, t.ub(512), 1, 8, 8)
        t.keep(coarse)
        t.keep(fine)
        [note] = t.run().findings
    assert (note.code, note.severity) == ("estimate", "note") and "noted" in source_of(note)
    np.testing.assert_array_equal(t.output_arrays[0], estimate(X))
    np.testing.assert_allclose(t.output_arrays[1], X ** (-1 if call == "rec" else -0.5), 2e-7)


@pytest.mark.parametrize(("soc", "expected"), [("Ascend910A", 65504), ("Ascend910B1", np.inf)])
def test_the_reciprocal_of_zero_saturates_as_the_chip_does(soc, expected):
    with tracing(soc) as t:
        x = t.loaded(np.zeros(16, np.float16))
        t.vec_rec(16, x, x, 1, 8, 8)
        t.keep(x)
        assert t.results()[0].tolist() == [expected] * 16


@pytest.mark.parametrize(
    ("api", "soc", "call", "arguments", "power", "is_coarse"),
    [
        ("tbe.dsl", "Ascend910A", "vrec", (), -1, True),
        ("tbe.dsl", "Ascend910A", "vrec", ("high_precision",), -1, False),
        ("tbe.dsl", "Ascend910A", "vrsqrt", ("high_precision",), -0.5, True),
        ("tbe.dsl", "Ascend910A", "vsqrt", (), 0.5, False),
        ("te.lang.cce", "Ascend910A", "vrec", (), -1, False),
        ("te.lang.cce", "Ascend910A", "vrec", (0,), -1, True),
        ("te.lang.cce", "Ascend310", "vsqrt", (), 0.5, True),
        ("te.lang.cce", "Ascend310", "vsqrt", (1,), 0.5, False),
        ("te.lang.cce", "Ascend310", "vrsqrt", (1,), -0.5, False),
    ],
)
def test_the_dsl_refines_what_the_vendors_does(api, soc, call, arguments, power, is_coarse):
    kernel, _ = build(lambda dsl, tvm, x: getattr(dsl, call)(x, *arguments), X, soc=soc, api=api)
    result = np.zeros_like(X)
    codes = [finding.code for finding in kernel.run([X], [result]).findings]
    error = np.abs(result / X**power - 1).max()
    assert codes == ["estimate"] * is_coarse
    assert 1e-3 < error < 4e-3 if is_coarse else error < 1e-6
