import numpy as np
import pytest

import opbuild
from tests.programs.running import SOURCES as PROGRAMS
from tests.projects import Workspace, read_files, write_files

torch = pytest.importorskip("torch")

NEGATE = """
op: Negate
variants: {T: [float16, bfloat16]}
inputs:
  x: {dtype: T}
outputs:
  y: {dtype: T, shape: x.shape}
kernel: {mode: ascendc, file: negate.cpp}
tiling: {data: {size: x.size}, block_dim: 1}
"""
NEGATE_KERNEL = """
#include "kernel_operator.h"
extern "C" __global__ __aicore__ void negate(GM_ADDR x, GM_ADDR y, GM_ADDR, GM_ADDR address) {
  GET_TILING_DATA(tiling, address);
  for (int i = 0; i < tiling.size; ++i) {
    ((__gm__ uint16_t *)y)[i] = ((__gm__ uint16_t *)x)[i] ^ 0x8000;
  }
}
"""


@pytest.fixture(scope="module")
def ops(tmp_path_factory):
    root = write_files(tmp_path_factory.mktemp("project"), read_files(PROGRAMS / "project"))
    project = Workspace(root, "scale")
    project.write("operators/negate/op.yaml", NEGATE)
    project.write("operators/negate/negate.cpp", NEGATE_KERNEL)
    with opbuild.load(root) as ops:
        ops.register_torch()
        yield ops


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_tensors_in_and_out(ops, dtype):
    x = torch.arange(6, dtype=dtype).reshape(2, 3).t().requires_grad_()
    torch.testing.assert_close(ops.Negate(x), -x, rtol=0, atol=0)


def test_arrays_still_give_arrays(ops):
    assert isinstance(ops.ScaleOp(np.ones(2, np.float16)), np.ndarray)


def test_a_tensor_changed_in_place(ops):
    x = torch.arange(4.0)
    assert ops.Twice(x) is x
    torch.ops.acme.twice(x[::2])
    assert x.tolist() == [0, 2, 8, 6]


def test_opcheck(ops):
    x = torch.arange(4.0)
    calls = [(torch.ops.acme.affine, (x, None, 2.0, 1)), (torch.ops.acme.twice, (x,))]
    for operator, arguments in calls:
        assert set(torch.library.opcheck(operator, arguments).values()) == {"SUCCESS"}


def test_compile(ops):
    @torch.compile(backend="aot_eager", fullgraph=True)
    def model(x):
        return torch.ops.acme.affine(x + 1, x, 2.0, terms=[10, 20]).sum()

    assert [model(torch.ones(size)).item() for size in (2, 3)] == [70, 105]


def test_a_finding_raises(ops):
    with pytest.raises(opbuild.KernelError, match="out-of-bounds"):
        torch.ops.acme.affine(torch.ones(2), None, 1.0, 13)


@pytest.mark.parametrize(("factor", "status"), [("factor", "passed"), ("3", "failed")])
def test_a_golden_in_torch(tmp_path, factor, status):
    project = Workspace(tmp_path, "scale")
    golden = f"import torch\n\ndef golden(x, factor):\n    return torch.mul(x, {factor})\n"
    project.write("operators/scale/golden.py", golden)
    project.doit("ut")
    assert {case["status"] for case in project.cases()} == {status}
