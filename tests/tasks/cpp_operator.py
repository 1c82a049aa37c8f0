"""An AI CPU operator that must double its input, and whose factor a test writes in C++."""

from tests.projects import TESTS

SPEC = """\
op: FirstOp
inputs: {x: {dtype: float32}}
outputs: {y: {dtype: float32, shape: x.shape}}
kernel: {mode: aicpu, file: first.cpp}
"""

KERNEL = """\
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include "cpu_kernel.h"
%s

int ByStream(const std::string &file) {
  int number = 0;
  std::ifstream(file) >> number;
  return number;
}

int ByFopen(const char *file) {
  FILE *stream = fopen(file, "r");
  const int digit = fgetc(stream);
  fclose(stream);
  return digit - '0';
}

namespace aicpu {
struct First : CpuKernel {
  uint32_t Compute(CpuKernelContext &ctx) override {
    const auto *x = static_cast<const float *>(ctx.Input(0)->GetData());
    auto *y = static_cast<float *>(ctx.Output(0)->GetData());
    for (int i = 0; i < ctx.Input(0)->NumElements(); ++i) y[i] = x[i] * (%s);
    return 0;
  }
};
const char *const kFirst = "FirstOp";
REGISTER_CPU_KERNEL(kFirst, First);
}
"""


def add_cpp_operator(project, factor, setup=""):
    project.write("operators/first/op.yaml", SPEC)
    project.write("operators/first/first.cpp", KERNEL % (setup, factor))
    project.write("operators/first/golden.py", "def golden(x):\n    return 2 * x\n")
    project.write("operators/first/tests.yaml", TESTS)
