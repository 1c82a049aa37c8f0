"""The stand-in for the vendor's op_test_frame: chip names and the OpUT subclasses."""

import pytest

from opbuild.model.soc import ChipTable
from opbuild.testing.oput import frame
from opbuild.testing.oput.jobs import is_named


@pytest.mark.parametrize(
    ("name", "soc", "is_match"),
    [
        ("Ascend910", "ascend910", True),
        ("Ascend910A", "ascend910", True),
        ("Ascend910B", "ascend910b", False),
        ("Ascend910B", "ascend910", False),
        ("Ascend910B1", "ascend910b", True),
        ("Ascend910B2", "ascend910b", False),
        ("Ascend310P3", "ascend310", False),
        ("Ascend310P", "Ascend310P1", True),
    ],
)
def test_support_soc(name, soc, is_match):
    assert is_named(ChipTable(), [name], soc) == is_match


def shapes_of(suite):
    return [
        [list(p["shape"]) if isinstance(p, dict) else p for p in case.fields["params"]]
        for case in suite.cases
    ]


def test_the_subclasses_work_out_the_output():
    elementwise = frame.ElementwiseOpUT("Conv2DTik")
    elementwise.add_elewise_case_simple("all", ["float16", "int32"], (3,))
    assert shapes_of(elementwise) == [[[3], [3]]] * 2
    assert elementwise.op_module_name == "impl.conv2_d_tik"

    broadcast = frame.BroadcastOpUT("Add")
    broadcast.add_broadcast_case_simple("all", "float16", (2, 1, 4), (3, 1))
    assert shapes_of(broadcast) == [[[2, 1, 4], [3, 1], [2, 3, 4]]]

    reduce = frame.ReduceOpUT("Sum")
    reduce.add_reduce_case_simple("all", "float16", (2, 3, 4), -1)
    reduce.add_reduce_case_simple("all", "float16", (2, 3, 4), (0, 2), True)
    assert shapes_of(reduce) == [
        [[2, 3, 4], [2, 3], [-1], False],
        [[2, 3, 4], [1, 3, 1], (0, 2), True],
    ]
