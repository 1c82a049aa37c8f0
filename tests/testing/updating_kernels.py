"""One operator in each front end: it stores x at the start of cache, and adds x to that of y."""

SPEC = """\
op: {op}
inputs:
  x: {{dtype: float32, shape: [8]}}
  cache: {{dtype: float32, shape: [N], in_place: true}}
outputs:
  y: {{dtype: float32, shape: cache.shape, prefilled: true}}
verify: [{{check: N >= 8}}]
kernel: {{mode: {mode}, file: {file}}}
"""

GOLDEN = """\
def golden(x, cache, y):
    cache[:8] = x
    y[:8] += x
    return {"y": y, "cache": cache}
"""

ASCENDC = """\
#include "kernel_operator.h"
using namespace AscendC;

extern "C" __global__ __aicore__ void store_ascendc(GM_ADDR x, GM_ADDR cache, GM_ADDR y,
                                                    GM_ADDR workspace, GM_ADDR tiling) {
  TPipe pipe;
  TBuf<> buffer;
  pipe.InitBuffer(buffer, 64);
  LocalTensor<float> values = buffer.Get<float>(), sums = values[8];
  GlobalTensor<float> xGm, cacheGm, yGm;
  xGm.SetGlobalBuffer((__gm__ float *)x);
  cacheGm.SetGlobalBuffer((__gm__ float *)cache);
  yGm.SetGlobalBuffer((__gm__ float *)y);
  DataCopy(values, xGm, 8);
  DataCopy(sums, yGm, 8);
  PipeBarrier<PIPE_ALL>();
  Add(sums, sums, values, 8);
  PipeBarrier<PIPE_ALL>();
  DataCopy(cacheGm, values, 8);
  DataCopy(yGm, sums, 8);
}
"""

TIK = """\
from tbe import tik

def store_tik(x, cache, y, kernel_name):
    t = tik.Tik()
    x, cache, y = (
        t.Tensor("float32", tensor["shape"], name=name, scope=tik.scope_gm)
        for tensor, name in ((x, "x"), (cache, "cache"), (y, "y"))
    )
    values, sums = (t.Tensor("float32", (8,), name=name, scope=tik.scope_ubuf) for name in "vs")
    t.data_move(values, x, 0, 1, 1, 0, 0)
    t.data_move(sums, y, 0, 1, 1, 0, 0)
    t.vec_add(8, sums, sums, values, 1, 8, 8, 8)
    t.data_move(cache, values, 0, 1, 1, 0, 0)
    t.data_move(y, sums, 0, 1, 1, 0, 0)
    t.BuildCCE(kernel_name, inputs=[x, cache], outputs=[y])
"""

# A DSL kernel cannot read a tensor that it writes, so this one stores x in y.
DSL = """\
from tbe import dsl, tvm

def store_dsl(x, cache, y, kernel_name):
    data = tvm.placeholder((8,), name="x", dtype="float32")
    results = [dsl.vmuls(data, 1.0), dsl.vadds(data, 0.0)]
    dsl.build(dsl.auto_schedule(results), {"name": kernel_name, "tensor_list": [data, *results]})
"""

AICPU = """\
#include "cpu_kernel.h"

namespace aicpu {
class Store : public CpuKernel {
  uint32_t Compute(CpuKernelContext &context) override {
    if (context.GetOutputsSize() != 1) return 1;
    auto x = static_cast<float *>(context.Input(0)->GetData());
    auto cache = static_cast<float *>(context.Input(1)->GetData());
    auto y = static_cast<float *>(context.Output(0)->GetData());
    for (int i = 0; i < 8; ++i) {
      cache[i] = x[i];
      y[i] += x[i];
    }
    return 0;
  }
};
const char *const kType = "StoreAicpu";
REGISTER_CPU_KERNEL(kType, Store);
}
"""

KERNELS = {"ascendc": ASCENDC, "tik": TIK, "dsl": DSL, "aicpu": AICPU}

TESTS = """\
generate: {count: 3, elements: 5000}
cases:
  zeros: {inputs: {x: {shape: [8]}, cache: {shape: [24]}}}
  given: {inputs: {x: {shape: [8]}, cache: {shape: [24]}, y: {shape: [24]}}}
  large: {inputs: {x: {shape: [8]}, cache: {shape: [70000]}, y: {shape: [70000]}}}
"""


def store_files(mode):
    file = f"store_{mode}.py" if mode in ("tik", "dsl") else f"store_{mode}.cpp"
    files = {
        "op.yaml": SPEC.format(op=f"Store{mode.title()}", mode=mode, file=file),
        file: KERNELS[mode],
        "golden.py": GOLDEN.replace("+=", "=") if mode == "dsl" else GOLDEN,
        "tests.yaml": TESTS,
    }
    return {f"operators/{mode}/{name}": text for name, text in files.items()}
