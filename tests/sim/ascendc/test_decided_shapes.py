"""Outputs whose shape an Ascend C kernel decides."""

import numpy as np
import pytest

import opbuild
from tests.projects import Workspace

SPEC = """
op: Positives
inputs:
  x: {dtype: int32, shape: [N]}
attrs:
  extra: {type: int, default: 0}
outputs:
  y: {dtype: int32, max_shape: [N]}
kernel: {mode: ascendc, file: positives.cpp}
tiling:
  data: {count: N, extra: extra}
  block_dim: 1
"""
KERNEL = """#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void positives(GM_ADDR x, GM_ADDR y, GM_ADDR shapes,
                                                GM_ADDR workspace, GM_ADDR tiling) {
  GET_TILING_DATA(data, tiling);
  GlobalTensor<int32_t> from, to;
  GlobalTensor<uint64_t> shape;
  from.SetGlobalBuffer((__gm__ int32_t *)x);
  to.SetGlobalBuffer((__gm__ int32_t *)y);
  shape.SetGlobalBuffer((__gm__ uint64_t *)shapes);
  uint64_t found = 0;
  for (int64_t i = 0; i < data.count; ++i) {
    if (from.GetValue(i) > 0) to.SetValue(found++, from.GetValue(i));
  }
  shape.SetValue(0, 0x80000001);
  if (data.extra >= 0) shape.SetValue(1, found + data.extra);
}
"""
X = np.array([3, -1, 0, 7, -5], np.int32)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Workspace(tmp_path_factory.mktemp("shapes") / "project")
    project.write("operators/positives/op.yaml", SPEC)
    project.write("operators/positives/positives.cpp", KERNEL)
    return project


def test_output_has_the_shape_that_the_kernel_reports(project):
    ops = opbuild.load(project.root, soc="ascend910b")
    assert ops.Positives(X).tolist() == [3, 7]
    assert ops.Positives(-abs(X)).shape == (0,)


@pytest.mark.parametrize(
    ("extra", "code", "words"),
    [
        (1, "unwritten-output", "element 2"),
        (4, "mismatch", "past its max_shape"),
        (-1, "mismatch", "does not write the whole shape"),
    ],
)
def test_wrong_report(project, extra, code, words):
    with pytest.raises(opbuild.KernelError, match=words) as caught:
        opbuild.load(project.root, soc="ascend910b").Positives(X, extra)
    assert caught.value.findings[0].code == code


def test_shape_is_compared_with_golden(project):
    project.write("operators/positives/golden.py", "def golden(x):\n    return x[x >= 0]\n")
    cases = """cases:
      same: {inputs: {x: {value: [1, -1]}}}
      zero: {inputs: {x: {value: [1, 0]}}}"""
    project.write("operators/positives/tests.yaml", cases)
    project.doit("ut", "soc=ascend910b")
    assert {case["name"]: case["status"] for case in project.cases()} == {
        "same": "passed",
        "zero": "failed",
    }
