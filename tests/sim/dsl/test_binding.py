import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from opbuild.sim.tbe.build_context import Refusal
from tests.sim.dsl.graphs import build, codes, uniform

X = uniform(4, 6)


@pytest.fixture
def double():
    return build(lambda dsl, tvm, x: dsl.vmuls(x, 2), X)[0]


def test_arrays_bind_as_bytes_whatever_their_shape_and_strides(double):
    output = np.zeros((2, 24), "float32")[:, ::2]
    assert codes(double.run([np.asfortranarray(X.reshape(3, 8))], [output])) == []
    assert_array_equal(output.ravel(), 2 * X.ravel())


@pytest.mark.parametrize(
    ("input_size", "output_size", "code"),
    [(23, 24, "out-of-bounds"), (24, 23, "out-of-bounds"), (24, 25, "unwritten-output")],
)
def test_a_size_that_disagrees_is_an_error(double, input_size, output_size, code):
    result = double.run([uniform(input_size)], [uniform(output_size)])
    assert [finding.code for finding in result.errors] == [code]


def test_an_input_that_is_only_partly_read_is_a_warning(double):
    result = double.run([uniform(30)], [uniform(24)])
    assert (codes(result), result.errors) == (["unread-input"], ())


def test_padding_may_stay_unwritten(double):
    assert codes(double.run([X], [uniform(32)], padding=[np.arange(32) >= 24])) == []


def test_the_number_of_arrays_must_fit(double):
    assert codes(double.run([X, X], [X.copy()])) == ["bad-argument"]


def test_an_output_that_is_a_placeholder_is_unwritten():
    kernel, _ = build(lambda dsl, tvm, x: x, X)
    assert codes(kernel.run([X], [X.copy()])) == ["unwritten-output"]


def test_results_in_place_see_the_inputs_as_they_were():
    kernel, _ = build(lambda dsl, tvm, x, y: [dsl.vadds(y, 1), dsl.transpose(x, [0, 1])], X, X)
    first, second = X.copy(), 2 * X
    assert codes(kernel.run([first, second], [first, second])) == []
    assert_array_equal([first, second], [2 * X + 1, X])


def test_every_placeholder_that_is_read_must_be_an_argument():
    with pytest.raises(Refusal, match="forgotten is read, but is not in tensor_list"):
        build(lambda dsl, tvm, x: dsl.vadd(x, tvm.placeholder(X.shape, name="forgotten")), X)


def test_a_long_chain_keeps_only_a_few_intermediates():
    def chain(dsl, tvm, x):
        for _ in range(1500):
            x = dsl.vadds(x, 1)
        return x

    x = np.zeros(1 << 15, "float32")
    kernel, output = build(chain, x)[0], x.copy()
    tracemalloc.start()
    kernel.run([x], [output])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (output == 1500).all()
    assert peak < 6 * x.nbytes


def test_every_result_must_be_scheduled():
    def formula(dsl, tvm, x):
        first, second = dsl.vabs(x), dsl.vexp(x)
        dsl.build(dsl.auto_schedule(first), {"tensor_list": [x, first, second]})

    with pytest.raises(Refusal, match="exp is in tensor_list, but auto_schedule"):
        build(formula, X)


def test_a_run_that_a_fault_stops_says_so(double):
    assert double.run([uniform(23)], [uniform(24)]).halted
    assert not double.run([X], [uniform(25)]).halted
