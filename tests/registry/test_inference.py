import numpy as np
import pytest

from opbuild.model.diagnostic import Location
from opbuild.model.prototype import Attr
from opbuild.registry import OperatorError, Registry, ShapeAndType, TensorDesc
from opbuild.registry.attributes import host_default
from opbuild.spec import load_project
from tests.expr.specs import instance
from tests.projects import REPOSITORY

SCALE = """
    op: MyScale
    variants:
      - {T: float16, U: float32, F: [ND, NC1HWC0]}
      - {T: int8, U: int32, F: ND}
    inputs:
      x: {dtype: T, format: F, shape: [N, C, ..., 2]}
      factor: {dtype: T, shape: [C]}
      residual: {dtype: T, kind: optional, shape: x.shape}
    attrs:
      mode: {type: string, values: [fast, exact]}
      gain: {type: float, default: 0.1}
    verify:
      - {check: C <= 8, message: too many channels}
    outputs:
      y: {dtype: U, format: F, shape: x.shape}
      sums: {dtype: T, shape: [N, 8 - C]}
      x: {dtype: T, format: F, alias: x}
"""


def half(*shape, **options):
    return TensorDesc(shape, "float16", **options)


@pytest.fixture
def op(registry_of):
    inputs = {"x": half(3, 5, 2), "factor": half(5)}
    return instance(registry_of(SCALE), "MyScale", inputs, {"mode": "fast"})


@pytest.mark.parametrize(
    ("name", "desc", "code", "line", "message"),
    [
        ("factor", None, "missing-input", 7, "input factor is required"),
        ("factor", half(4), "bad-shape", 7, "factor has shape [4], but must be [C] with C = 5"),
        ("x", half(3, 5), "bad-shape", 6, "x has shape [3, 5], but must be [N, C, ..., 2]"),
        ("x", half(3, 5, 3), "bad-shape", 6, "but must be [N, C, ..., 2]"),
        ("x", half(3, -2, 2), "bad-shape", 6, "invalid shape"),
        ("x", half(*[1] * 26), "bad-shape", 6, "invalid shape"),
        ("factor", half(-1, ranges=[(6, 9)]), "bad-shape", 7, "with C = 5"),
        ("factor", half(-1, ranges=[(9, 6)]), "bad-shape", 7, "invalid shape range"),
        ("residual", half(3, 5), "bad-shape", 8, "has shape [3, 5], but x.shape is [3, 5, 2]"),
        ("x", TensorDesc([3, 5, 2], "bool"), "unsupported-dtype", 6, "must be float16 or int8"),
        ("factor", TensorDesc([5], "int8"), "unsupported-dtype", 7, "is int8, but must be float16"),
    ],
)
def test_refused_inputs(op, name, desc, code, line, message):
    with pytest.raises(OperatorError) as caught:
        op.set_input(name, desc).verify()
    assert (caught.value.code, caught.value.location.line) == (code, line)
    assert message in caught.value.message


def test_a_check_fails_only_when_it_certainly_does(op):
    op.set_input("x", half(-2)).set_input("factor", half(-1, ranges=[(8, 20)])).verify()
    with pytest.raises(OperatorError, match=r"op.yaml:13:13: too many channels"):
        op.set_input("factor", half(-1, ranges=[(9, 20)])).verify()


def test_attributes_are_checked(op):
    assert op.set_attr("gain", np.float32(0.7)).attrs["gain"] == 0.7
    for name, value in [("gain", "1"), ("gain", True), ("mode", 1), ("mdoe", "fast")]:
        with pytest.raises(OperatorError, match=name):
            op.set_attr(name, value)
    with pytest.raises(OperatorError, match="must be one of fast, exact"):
        op.set_attr("mode", "slow").verify()
    del op.attrs["mode"]
    with pytest.raises(OperatorError, match="attribute mode is required"):
        op.verify()


def test_dtypes_come_from_variants_and_columns_and_an_alias_has_its_inputs_shape(op):
    assert op.infer() == {
        "y": TensorDesc([3, 5, 2], "float32"),
        "sums": half(3, 3),
        "x": half(3, 5, 2),
    }


def test_a_recurring_name_narrows_an_unknown_dim(op):
    op.set_input("x", half(-1, -1, 2, ranges=[(1, None), (2, 7), (2, 2)]))
    op.set_input("factor", half(-1, ranges=[(4, 100)]))
    assert op.infer()["sums"] == half(-1, -1, ranges=[(1, -1), (1, 4)])


def test_unknown_rank_and_empty_tensors(op):
    outputs = op.set_input("x", half(-2)).infer()
    assert (outputs["y"].shape, outputs["sums"].shape) == ((-2,), (-1, 3))
    assert op.set_input("x", half(0, 5, 2)).infer()["sums"].shape == (0, 3)


def test_an_output_is_stored_as_its_column_says(op):
    y = op.set_input("x", half(3, 5, 4, 2, format="NC1HWC0")).infer()["y"]
    assert (y.format, y.origin_format, y.storage_shape) == ("NC1HWC0", "NCHW", (3, 1, 4, 2, 16))
    assert op.set_output("y", format="NCHW").infer()["y"].format == "NCHW"


def test_a_value_must_fit_its_tensor(registry_of):
    spec = (
        "op: MyFill\ninputs: {dims: {dtype: int32}}\noutputs: {y: {dtype: half, shape: dims.value}}"
    )
    op = registry_of(spec).create("n", "MyFill")

    def shape_from(value):
        return op.set_input("dims", TensorDesc([2], np.int32, value=value)).infer()["y"].shape

    assert (shape_from(np.array([4, 0])), shape_from(None)) == ((4, 0), (-1, -1))
    for value, message in [([1], "1 values"), (["a", 1], "not all int32"), ([1, -1], "invalid")]:
        with pytest.raises(OperatorError, match=message):
            shape_from(value)


def test_the_resource_examples_pass_handles_and_the_first_mark():
    registry = Registry(load_project(REPOSITORY))
    variable = instance(registry, "VariableCustom", {}, {"shape": [3, 5], "dtype": "float32"})
    variable.infer()
    variable.context.marks.append("second")
    read = instance(registry, "ReadVariableCustom", {}, {"dtype": "float32"})

    read.set_input("handle", TensorDesc([], "resource"))
    assert read.infer()["value"].shape == (-2,)

    read.connect("handle", variable, "handle")
    assert read.context.input_handles == {"handle": [ShapeAndType((3, 5), "float32")]}
    assert read.infer()["value"] == TensorDesc([3, 5], "float32")
    assert read.context.marks == ["variable"]
    with pytest.raises(OperatorError, match="dtype must be that of the variable"):
        read.set_attr("dtype", "float16").infer()


def test_connecting_takes_the_producers_present_result():
    registry = Registry(load_project(REPOSITORY))
    variable = instance(registry, "VariableCustom", {}, {"shape": [1], "dtype": "float32"})
    variable.infer()
    variable.set_attr("shape", [7])
    read = instance(registry, "ReadVariableCustom", {}, {"dtype": "float32"})
    assert read.connect("handle", variable, "handle").infer()["value"].shape == (7,)


def test_a_default_that_is_not_finite_can_be_text():
    floor = Attr("floor", "list_float", Location("op.yaml"), required=False, default=["-inf", 0.5])
    assert host_default(floor) == (-np.inf, 0.5)


def test_a_dynamic_input_is_present_if_it_has_a_tensor(registry_of):
    registry = registry_of("""
        op: Stacked
        inputs: {xs: {dtype: int8, kind: dynamic}}
        outputs: {y: {dtype: int8, shape: [7 if xs.present else 0]}}
    """)
    op = registry.create("node", "Stacked")
    assert op.infer()["y"].shape == (0,)
    assert op.set_input("xs", [TensorDesc([1], "int8")]).infer()["y"].shape == (7,)
