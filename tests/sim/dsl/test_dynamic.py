import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from opbuild.model.tiling import FieldLayout, TilingData
from opbuild.sim import Unsupported, build_kernel
from tests.sim.dsl.graphs import codes, uniform

SOURCE = """
from tbe import dsl, tvm
from tbe.common.utils import shape_util

def finish(cases, pattern, formula):
    schedules, tensors = [], []
    for case in cases:
        with dsl.compute():
            described = [each for each in case if isinstance(each, dict)]
            shapes = shape_util.variable_shape(described, pattern)
            inputs = [tvm.placeholder(s, d["dtype"]) for s, d in zip(shapes, described)]
            result = formula(case, *inputs)
            tensors.append([*inputs, result])
        schedules.append(dsl.auto_schedule(result))
    dsl.build(schedules, {"tensor_list": tensors})

def multiply(x, y):
    finish(dsl.classify([x, y], "elewise"), "elewise", lambda case, x, y: dsl.vmul(x, y))

def compare(x, y):
    def formula(case, x, y):
        return dsl.vsub(x, y) if x.shape == y.shape else dsl.vmuls(x, 0)
    finish(dsl.classify([x, y], "elewise"), "elewise", formula)

def tile(x, y):
    (case,) = dsl.classify([x, y], "broadcast")
    source, target = shape_util.variable_shape(case)
    x = tvm.placeholder(source)
    y = dsl.broadcast(x, target)
    dsl.build(dsl.auto_schedule(y), {"tensor_list": [[x, y]]})

def add(x, y):
    def formula(case, x, y):
        shape = shape_util.broadcast_shapes(x.shape, y.shape)[2]
        return dsl.vadd(dsl.broadcast(x, shape), dsl.broadcast(y, shape))
    finish(dsl.classify([x, y], "broadcast"), "broadcast", formula)

def total(x, axes):
    x["rel_pos_to_reduce"], axes["rel_pos_to_reduce"] = "before", "axis"
    cases = dsl.classify([x, axes], "reduce", {"keepdims": False})
    finish(cases, "reduce", lambda case, x, _: dsl.reduce_sum(x, case[1]["value"]))

def centre(x, axis):
    def formula(case, x):
        return dsl.vsub(x, dsl.broadcast(dsl.reduce_mean(x, case[1], True), x.shape))
    finish(dsl.classify([x, [axis]], "norm"), "norm", formula)

def take(x, indices, axis):
    cases = dsl.classify([x, indices, axis, 0], "gather")
    finish(cases, "gather", lambda case, x, indices: dsl.gather(x, indices, case[3] + 1, case[3]))

def pool(x):
    finish([[x]], "elewise", lambda case, x: dsl.pooling2d(x, (2, 2), (2, 2), "MAX"))

def scale(x, alpha):
    def formula(case, x):
        return dsl.vmuls(x, dsl.var_attr("alpha", dtype="float32"))
    finish(dsl.classify([x], "elewise"), "elewise", formula)
"""


@pytest.fixture
def build(tmp_path):
    file = tmp_path / "dynamic" / "kernels.py"
    file.parent.mkdir()
    file.write_text(SOURCE)
    return lambda entry, *args, **options: build_kernel(file, entry, args, "ascend910", **options)


def tensor(*shape, dtype="float32", **more):
    return {"shape": shape, "dtype": dtype, **more}


def check(kernel, inputs, expected, flowtable=None):
    output = np.zeros_like(expected)
    assert codes(kernel.run(inputs, [output], flowtable)) == []
    assert_allclose(output, expected, atol=1e-5)


@pytest.mark.parametrize("op_mode", [None, "static", "dynamic"])
def test_a_dynamic_source_takes_real_shapes(build, op_mode):
    x, y = uniform(3, 4), uniform(4)
    check(build("add", tensor(3, 4), tensor(4), op_mode=op_mode), [x, y], x + y)


@pytest.mark.parametrize("shape", [(-1, -1), (-2,)])
def test_one_build_serves_every_shape(build, shape):
    kernel = build("add", tensor(*shape), tensor(*shape))
    for left, right in [((3, 1), (1, 4)), ((2, 5), (5,)), ((1, 1), (7, 2)), ((0, 3), (1, 3))]:
        x, y = uniform(*left), uniform(*right)
        check(kernel, [x, y], x + y)


@pytest.mark.parametrize("entry", ["multiply", "add"])
def test_shapes_that_do_not_fit_at_run_time_are_a_finding(build, entry):
    kernel = build(entry, tensor(-1), tensor(-1))
    assert codes(kernel.run([uniform(3), uniform(4)], [uniform(4)])) == ["out-of-bounds"]


def test_constant_axes(build):
    x, axes = uniform(3, 4, 5), np.int32([-1, 0])
    kernel = build("total", tensor(-1, 4, -1), tensor(2, dtype="int32", value=[-1, 0]))
    check(kernel, [x, axes], x.sum(axis=(0, 2)))


@pytest.mark.parametrize("axes", [[0], [1, -1], [0, 2], [0, 1, 2, 3], []])
def test_axes_that_come_with_the_run(build, axes):
    x = uniform(2, 3, 4, 5)
    kernel = build("total", tensor(-2), tensor(-1, dtype="int32"))
    check(kernel, [x, np.int32(axes)], np.atleast_1d(x.sum(axis=tuple(axes))))


def test_a_reduction_that_is_broadcast_back(build):
    x = uniform(3, 7)
    check(build("centre", tensor(-1, -1), -1), [x], x - x.mean(1, keepdims=True))


def test_a_variable_takes_its_value_from_the_attribute_or_the_tiling(build):
    x = uniform(5)
    check(build("scale", tensor(-1), 3.0), [x], 3 * x)
    kernel = build("scale", tensor(-1), None)
    check(kernel, [x], 2 * x, [2.0])
    fields = (FieldLayout("other", "float32", 0), FieldLayout("alpha", "float32", 4))
    check(kernel, [x], 4 * x, TilingData(np.float32([9, 4]).tobytes(), fields))


def test_a_variable_without_a_value_is_never_guessed(build):
    output = np.zeros(5, "float32")
    with pytest.raises(Unsupported, match="alpha"):
        build("scale", tensor(-1), None).run([uniform(5)], [output])
    assert_array_equal(output, 0)


def test_element_wise_inputs_share_their_unknown_size(build):
    x, y = uniform(2, 3), uniform(2, 3, seed=1)
    check(build("compare", tensor(-1, -1), tensor(-1, 3)), [x, y], x - y)


def test_an_output_gives_the_sizes_made_from_its_description(build):
    x = uniform(1, 3)
    check(build("tile", tensor(-1, -1), tensor(-1, -1)), [x], x.repeat(4, axis=0))


def test_sizes_follow_a_description_that_the_kernel_gave_more_axes(build):
    x, y = uniform(2, 3), uniform(4, 1)
    kernel = build("add", tensor(-1, 1, -1), tensor(4, 1))
    check(kernel, [x, y], x[:, None] + y)
    with pytest.raises(Unsupported, match="do not follow"):
        kernel.run([uniform(2, 2, 2, 3), y], [uniform(8)])


@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("shape", [(3, 4, 5), (-1, -1, -1)])
def test_gather_gets_its_axis_right_after_the_batch(build, shape, axis):
    x, indices = uniform(3, 4, 5), np.int32([[2, 0], [1, 1]])
    kernel = build("take", tensor(*shape), tensor(-1, 2, dtype="int32"), axis)
    check(kernel, [x, indices], x.take(indices, axis))


def test_pooling_takes_any_batch_but_needs_the_size_of_the_image(build):
    x = uniform(3, 1, 2, 2, 16, dtype="float16")
    check(build("pool", tensor(-1, 1, 2, 2, 16, dtype="float16")), [x], x.max(axis=(2, 3)))
    with pytest.raises(Unsupported, match="unknown size"):
        build("pool", tensor(3, 1, -1, 2, 16, dtype="float16"))


def test_counts_follow_the_shapes_of_each_run(build):
    kernel = build("multiply", tensor(-1), tensor(-1))
    for length in (3, 50):
        x = uniform(length)
        assert kernel.run([x, x], [x.copy()]).graph_work.elements == {"vmul": length}
