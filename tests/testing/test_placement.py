"""A request that no column fits runs between Cast and TransData."""

import numpy as np
import pytest

from opbuild.registry import OperatorError, Registry, TensorDesc
from opbuild.runtime.execution import PreparedRun
from opbuild.runtime.source_tree import SourceTree
from opbuild.spec import load_project
from tests.projects import Workspace

SPEC = "operators/scale/op.yaml"
X = np.random.default_rng(0).uniform(-1, 1, (2, 19, 3, 5)).astype(np.float32)


@pytest.fixture
def project(tmp_path):
    project = Workspace(tmp_path, "scale")
    project.replace(SPEC, "dtype: T", "dtype: T, format: NC1HWC0")
    project.write("operators/scale/soc/ascend310p.yaml", "variants: {T: [float32]}")
    return project


def run(project, x, soc):
    op = Registry(load_project(project.root), project.root).create("node", "ScaleOp")
    op.set_input("x", TensorDesc(x.shape, x.dtype.name, "NCHW")).set_output("y", format="NCHW")
    op.infer()
    return PreparedRun(op, soc, SourceTree(project.root)).run({"x": [x]})


def test_both_are_inserted_and_undone(project):
    execution = run(project, X, "ascend910b")
    assert execution.inserted == (
        "Cast x: float32 to float16",
        "TransData x: NCHW to NC1HWC0",
        "Cast y: float16 to float32",
        "TransData y: NC1HWC0 to NCHW",
    )
    [y] = execution.outputs["y"]
    assert (y.dtype, execution.narrowed_to) == (np.float32, "float16")
    assert np.array_equal(y, X.astype(np.float16) * 2)


def test_an_operator_can_forbid_losing_precision(project):
    project.append(SPEC, "info: {precision_reduce.flag: false}\n")
    with pytest.raises(OperatorError, match="cannot be float32"):
        run(project, X, "ascend910b")
    assert run(project, X.astype(np.float16), "ascend310p").narrowed_to is None
