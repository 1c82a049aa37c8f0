import numpy as np

from tests.sim.dsl.graphs import build, uniform

X = uniform(4, 6)


def work_of(formula, *arrays, **options):
    kernel, results = build(formula, *arrays, **options)
    outputs = [np.zeros(result.sizes, result.dtype) for result in results]
    return kernel.run(arrays, outputs).graph_work


def test_calls_are_counted_with_the_elements_of_their_results():
    def formula(dsl, tvm, x):
        return dsl.vabs(dsl.reduce_sum(dsl.vabs(dsl.vmla(x, x, x)), 1))

    work = work_of(formula, X)
    assert work.instructions == {"vmla": 1, "vabs": 2, "reduce_sum": 1}
    assert work.elements == {"vmla": 24, "vabs": 24 + 4, "reduce_sum": 4}


def test_a_call_that_does_nothing_or_that_no_output_needs_is_left_out():
    def formula(dsl, tvm, x):
        dsl.vexp(x)
        return dsl.broadcast(dsl.cast_to(dsl.vabs(x), "float32"), x.shape)

    assert work_of(formula, X).instructions == {"vabs": 1}


def test_formulas_operators_and_calls_with_several_results_are_counted():
    def formula(dsl, tvm, x):
        left, right = dsl.split(x, 1, [3, 3])
        return tvm.compute((4, 3), lambda i, j: left[i, j]) + dsl.slice(right, [0, 0], [4, 3])

    work = work_of(formula, X)
    assert work.instructions == {"split": 2, "tvm.compute": 1, "slice": 1, "operator add": 1}


def test_the_older_api_counts_under_its_own_names_and_without_its_casts():
    def formula(dsl, tvm, x):
        return dsl.sum(dsl.vexp(x), 1)

    work = work_of(formula, X, api="te.lang.cce", soc="Ascend310")
    assert work.instructions == {"vexp": 1, "sum": 1}


def test_an_input_counts_once_and_only_if_it_is_read():
    def formula(dsl, tvm, x, unused):
        return dsl.cast_to(dsl.vmul(x, x), "float16")

    assert work_of(formula, X, X).moved_bytes == {"inputs": 24 * 4, "outputs": 24 * 2}


def test_nothing_is_claimed_of_the_schedule():
    work = work_of(lambda dsl, tvm, x: dsl.vabs(x), X)
    assert (work.peak_bytes, work.lanes_offered, work.instructions_per_core) == ({}, 0, ())
