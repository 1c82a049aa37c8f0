"""Operators whose tensors hold two int4 in a byte."""

from tests.projects import Workspace

SPEC = """
op: Halve
inputs:
  x: {dtype: int4, shape: [64]}
outputs:
  y: {dtype: int4, shape: [64]}
  first: {dtype: uint8, shape: [1]}
kernel: {mode: ascendc, file: halve.cpp}
tiling: {block_dim: 1}
"""
KERNEL = """#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void halve(GM_ADDR x, GM_ADDR y, GM_ADDR first, GM_ADDR, GM_ADDR) {
  GlobalTensor<int4b_t> from, to;
  from.SetGlobalBuffer((__gm__ int4b_t *)x);
  to.SetGlobalBuffer((__gm__ int4b_t *)y);
  auto packed = LocalTensor<uint8_t>(TPosition::VECCALC, 0, 32).ReinterpretCast<int4b_t>();
  LocalTensor<half> wide(TPosition::VECCALC, 32, 64);
  DataCopy(packed, from, 64);
  PipeBarrier<PIPE_ALL>();
  Cast(wide, packed, RoundMode::CAST_NONE, 64);
  Muls(wide, wide, half(0.5), 64);
  Cast(packed, wide, RoundMode::CAST_FLOOR, 64);
  PipeBarrier<PIPE_ALL>();
  DataCopy(to, packed, 64);
  *first = *x;
}
"""
GOLDEN = "def golden(x):\n    return x // DIVISOR, (x[:1] & 15 | x[1:2] << 4).view('uint8')\n"


def test_golden_has_an_int8_for_each_element(tmp_path):
    project = Workspace(tmp_path)
    project.write("operators/halve/op.yaml", SPEC)
    project.write("operators/halve/halve.cpp", KERNEL)
    cases = "cases: {drawn: {inputs: {x: {shape: [64]}}}}"
    project.write("operators/halve/tests.yaml", cases)
    for divisor, status in ((2, "passed"), (4, "failed")):
        project.write("operators/halve/golden.py", GOLDEN.replace("DIVISOR", str(divisor)))
        project.doit("ut", "soc=ascend910b", "case=drawn")
        assert [case["status"] for case in project.cases()] == [status]
