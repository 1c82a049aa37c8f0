import pytest

from opbuild.sim.tbe.standins import errors, para_check, shape_util

pytestmark = pytest.mark.usefixtures("build")

X = {"shape": [2], "ori_shape": [2], "format": "ND", "ori_format": "ND", "dtype": "float16"}


@para_check.check_op_params(
    "required_input", "option_input", "dynamic_output", "REQUIRED_ATTR_LIST_INT", "kernel_name"
)
def entry(x, bias, outputs, axes, kernel_name="entry"):
    return kernel_name


def test_good_arguments_pass():
    assert entry(X.copy(), None, [X.copy()], [0], kernel_name="add_1") == "add_1"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"x": None}, "x is required"),
        ({"x": {"shape": [2], "dtype": "float16"}}, "has no 'format'"),
        ({"x": X | {"shape": [-1]}}, "size outside"),
        ({"x": X | {"shape": [1] * 9}}, "0 to 8 dimensions"),
        ({"bias": X | {"dtype": "half"}}, "dtype of bias"),
        ({"bias": X | {"format": "NHCW"}}, "format of bias"),
        ({"outputs": []}, "at least one"),
        ({"axes": [0.5]}, "each item of axes"),
        ({"kernel_name": "1st"}, "C name"),
    ],
)
def test_bad_arguments_are_refused(changes, message):
    with pytest.raises(RuntimeError, match=message):
        entry(**{"x": X.copy(), "bias": None, "outputs": [X.copy()], "axes": [0]} | changes)


def test_an_unknown_size_needs_a_range(build):
    build.op_mode = "dynamic"
    unknown = X | {"shape": [-1], "ori_shape": [-1]}
    assert entry(unknown | {"range": [(1, None)]}, None, [X.copy()], [0]) == "entry"
    with pytest.raises(RuntimeError, match="needs a 'range'"):
        entry(unknown, None, [X.copy()], [0])


def test_an_error_takes_the_vendors_keywords():
    with pytest.raises(RuntimeError, match="Add: axis must be 0, not 3"):
        errors.raise_err_input_value_invalid("Add", "axis", real_value=3, excepted_value=0)


@pytest.mark.parametrize(
    ("function", "args", "expected"),
    [
        ("broadcast_shapes", ([3, 1], [4]), ([3, 1], [1, 4], [3, 4])),
        ("refine_shapes_for_broadcast", ([2, 3, 1, 4, 5], [4, 5]), ([6, 20], [1, 20])),
        ("refine_shapes_for_broadcast", ([2, 1, 1], [1, 3, 4]), ([2, 1], [1, 12])),
        ("refine_shape_axes", ([2, 3, 4], []), ([24], [])),
        ("simplify_axis_shape", ([2, 3, 4, 5, 6], [2, 3]), ([6, 20, 6], [1])),
        ("shape_refine", ([1, 3, 1, 4], [3]), ([3, 4], [1])),
        ("shape_refine", ([1, 1],), [1]),
        ("axis_check", (3, [-1, 0, 2]), [0, 2]),
        ("axis_transform_5d", (3, "NHWC"), 1),
    ],
)
def test_shape_util(function, args, expected):
    assert getattr(shape_util, function)(*args) == expected


@pytest.mark.parametrize(
    ("function", "args"),
    [
        ("broadcast_shapes", ([3], [4])),
        ("axis_check", (2, 2)),
        ("compare_tensor_dict_key", (X, X | {"dtype": "int8"}, "dtype")),
    ],
)
def test_shape_util_refuses(function, args):
    with pytest.raises(RuntimeError):
        getattr(shape_util, function)(*args)
