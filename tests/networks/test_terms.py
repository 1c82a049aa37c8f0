"""onnxruntime runs a node again, so that a sum that cancels is no false error."""

import numpy as np
import pytest

from tests.networks.models import NetworkProject, nodes_of

SPEC = """\
op: SumOfThree
inputs:
  a: {dtype: float16}
  b: {dtype: float16}
  c: {dtype: float16}
outputs:
  y: {dtype: float16, shape: a.shape}
kernel: {mode: dsl, file: sum_of_three.py}
plugins:
  onnx: {op: Sum, ship: false}
"""

KERNEL = """\
from tbe import dsl, tvm


def sum_of_three(a, b, c, y, kernel_name="sum_of_three"):
    a, b, c = (tvm.placeholder(y["shape"], name=name, dtype="float16") for name in "abc")
    y = dsl.vadds(dsl.vadd(dsl.vadd(a, b), c), OFFSET)
    dsl.build(dsl.auto_schedule(y), {"name": kernel_name, "tensor_list": [a, b, c, y]})
"""

MODEL = """
net (float16[64] a, float16[64] b) => (float16[64] y) {
  c = Neg(a)
  [sum] y = Sum(a, b, c)
}
"""


@pytest.mark.parametrize(
    ("offset", "status", "code"), [(0, "passed", "ill-conditioned"), (1, "failed", "mismatch")]
)
def test_a_sum_is_judged_by_its_terms(tmp_path, offset, status, code):
    project = NetworkProject(tmp_path)
    project.write("operators/sum_of_three/op.yaml", SPEC)
    project.write("operators/sum_of_three/sum_of_three.py", KERNEL.replace("OFFSET", str(offset)))
    project.model(MODEL)
    np.save(tmp_path / "a.npy", np.full(64, 40, "float16"))
    _, report = project.verify("--input", f"a={tmp_path}/a.npy")
    node = nodes_of(report)["sum"]
    assert (node["status"], [each["code"] for each in node["findings"]]) == (status, [code])
