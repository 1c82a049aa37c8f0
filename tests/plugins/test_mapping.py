import pytest

from opbuild.registry import OperatorError
from opbuild.registry.plugins import PluginTable
from tests.plugins.specs import CONSTANTS, blend, concat, other, swapped


@pytest.fixture(scope="module")
def table(project):
    return PluginTable(project.operators)


@pytest.mark.parametrize(
    ("node", "attrs"),
    [
        (blend(), {"weight": 0.5}),
        (blend(alpha=0.25, keepdims=1), {"weight": 0.75, "keep": True}),
        (blend(axes=[1, 2], to=6), {"weight": 0.5, "axes": (1, 2), "to": "int32"}),
        (blend(alpha=0.12345678), {"weight": 0.876543}),
        (swapped("a", "b", "one_two"), {"weight": 2.0, "axes": (1, 2)}),
        (other("tensorflow", "Blend", ("a", "b"), T="half", **{"lambda": 3.0}), {"weight": 3.0}),
        (other("caffe", "Blend", ("a", "b"), scale=1.5, dims=[4, 4]), {"weight": 3.0}),
        (other("tensorflow", "ConcatV2", ("a", "b", "three"), N=2), {"axis": 3}),
    ],
)
def test_attributes_are_renamed_defaulted_computed_or_taken_from_constants(table, node, attrs):
    assert table.map(node, CONSTANTS).attrs == attrs


@pytest.mark.parametrize(
    ("node", "inputs"),
    [
        (blend(("a", "b", "")), {"x": ["a"], "y": ["b"]}),
        (blend(("a", "b", "c")), {"x": ["a"], "y": ["b"], "mask": ["c"]}),
        (swapped("a", "b"), {"x": ["b"], "y": ["a"]}),
        (concat(("a", "b", "c"), axis=0), {"parts": ["a", "b", "c"]}),
        (other("tensorflow", "ConcatV2", ("a", "b", "three"), N=2), {"parts": ["a", "b"]}),
    ],
)
def test_inputs_find_their_ports(table, node, inputs):
    assert table.map(node, CONSTANTS).inputs == inputs


@pytest.mark.parametrize(
    ("node", "reason"),
    [
        (blend(op="Other"), "no onnx plugin maps com.acme::Other"),
        (blend(opset=3), "maps opsets 1, 2, not 3"),
        (blend(beta=1.0), "does not know the attribute beta"),
        (blend(alpha="half"), "alpha must be float"),
        (blend(layout="columns"), "layout is columns, but must be one of rows"),
        (blend(level=3), "only nodes where level < 3"),
        (blend(("a", "b", "c", "d")), "no place for input 3"),
        (blend(outputs=("z", "extra")), "no place for output 1"),
        (swapped("a", "b", "c"), "gives axes is not a constant"),
        (concat(("a",)), "axis is not set"),
        (other("tensorflow", "ConcatV2", ("a", "one_two"), N=1), "axis must be int"),
        (other("tensorflow", "ConcatV2", ("a", "three")), "N does not give a number"),
        (other("caffe", "Blend", ("a",), scale=1.0), "reorders 2 inputs, but the node has 1"),
    ],
)
def test_a_declined_node_is_told_why(table, node, reason):
    with pytest.raises(OperatorError, match=reason):
        table.map(node, CONSTANTS)
