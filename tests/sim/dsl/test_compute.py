import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from opbuild.sim import Unsupported
from tests.sim.dsl.graphs import build, codes, evaluate, uniform

X = uniform(4, 6)

FORMULAS = {
    "transposed": ((6, 4), lambda tvm, x, i, j: x[j, i], X.T),
    "diagonal": ((4,), lambda tvm, x, i: x[i][i], X.diagonal()),
    "one row": ((2, 6), lambda tvm, x, i, j: x(3, j), X[[3, 3]]),
    "flat": ((24,), lambda tvm, x, i: x[i // 6, i % 6], X.ravel()),
    "reversed": ((4, 6), lambda tvm, x, i, j: x[i, 5 - j] * 2 + 1, X[:, ::-1] * 2 + 1),
    "index": ((2, 2), lambda tvm, x, i, j: (i * 2 + j).astype("float32"), [[0, 1], [2, 3]]),
    "bits": ((3,), lambda tvm, x, i: 1 ^ (16 | (6 & (1 << i)) + (64 >> i)), [81, 51, 21]),
    "extreme": ((6,), lambda tvm, x, j: tvm.max(x[0, j], x[1, j]), X[:2].max(0)),
    "function": ((6,), lambda tvm, x, j: tvm.exp(-tvm.abs(x[0, j])), np.exp(-abs(X[0]))),
    "padded": (
        (6, 6),
        lambda tvm, x, i, j: tvm.select(tvm.all(i > 0, i < 5), x[i - 1, j], 0),
        np.pad(X, [(1, 1), (0, 0)]),
    ),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_a_formula_matches_numpy(name):
    shape, element, expected = FORMULAS[name]

    def formula(dsl, tvm, x):
        return tvm.compute(shape, lambda *indices: element(tvm, x, *indices))

    assert_allclose(evaluate(formula, X), expected, rtol=1e-6)


def test_a_product_of_matrices_larger_than_one_block():
    a, b = uniform(70, 90), uniform(90, 110)

    def formula(dsl, tvm, a, b):
        k = tvm.reduce_axis((0, 90), "k")
        return tvm.compute((70, 110), lambda i, j: tvm.sum(a[i, k] * b[k, j], axis=k))

    assert_allclose(evaluate(formula, a, b), a @ b, atol=1e-4)


def test_a_reduction_over_a_window():
    def formula(dsl, tvm, x):
        row, step = tvm.reduce_axis((1, 3)), tvm.reduce_axis((0, 2))
        return tvm.compute((3,), lambda j: tvm.max(x[row, 2 * j + step], axis=[row, step]))

    assert_array_equal(evaluate(formula, X), X[1:3].reshape(2, 3, 2).max(axis=(0, 2)))


def test_a_reduction_counts_steps_that_its_formula_ignores():
    def formula(dsl, tvm, x):
        return tvm.compute((6,), lambda j: tvm.sum(x[0, j], axis=tvm.reduce_axis((0, 4))))

    assert_array_equal(evaluate(formula, X), 4 * X[0])


def test_a_read_outside_the_tensor_is_a_finding_at_its_line():
    def formula(dsl, tvm, x):
        return tvm.compute((4, 6), lambda i, j: x[i + 1, j])

    result = build(formula, X)[0].run([X], [X.copy()])
    assert codes(result) == ["out-of-bounds"]
    (error,) = result.errors
    assert (error.file, error.line) == (__file__, formula.__code__.co_firstlineno + 1)


def test_a_phony_operand_adds_nothing():
    def formula(dsl, tvm, x):
        ones = dsl.broadcast(tvm.const(1, "float32"), x.shape)
        with tvm.tag_scope("elewise_binary_phony"):
            return tvm.compute(x.shape, lambda *indices: ones[indices] + x[indices])

    assert_array_equal(evaluate(formula, X), np.ones_like(X))


def test_a_tag_that_overrides_the_formula_is_unsupported():
    def formula(dsl, tvm, x):
        return tvm.compute(x.shape, lambda *i: x[i].astype("int32"), tag="elewise_single_ceil")

    with pytest.raises(Unsupported, match="elewise_single_ceil"):
        build(formula, X)


def test_sizes_and_attributes_read_back_as_tvm_objects():
    def formula(dsl, tvm, x):
        tagged = tvm.placeholder((2, 3), attrs={"ori_shape": [6], "format": "ND"})
        assert tagged.op.attrs["ori_shape"][0].value == 6
        assert tagged.op.attrs["format"] == "ND"
        assert (x.shape[0] * x.shape[1]).value == 24
        assert x.shape[0] == 4
        assert not isinstance(x.shape[0], int)
        return x * 2

    assert_array_equal(evaluate(formula, X), X * 2)


def test_a_reduction_up_to_an_index_is_unsupported():
    def formula(dsl, tvm, x):
        def running_sum(j):
            k = tvm.reduce_axis((0, j + 1))
            return tvm.sum(x[0, k], axis=k)

        return tvm.compute((6,), running_sum)

    with pytest.raises(Unsupported, match="bounds depend on an index"):
        build(formula, X)
