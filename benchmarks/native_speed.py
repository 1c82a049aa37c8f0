"""Times compiling and running C++ without the toolkit, in CPU time with the compiler's included."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from cpu_time import best_seconds

from opbuild.model.soc import ChipTable
from opbuild.native.cache import CompileCache
from opbuild.native.host import HostLibrary, Node, TensorSpec, build_host
from opbuild.sim.aicpu import AicpuKernel, build_aicpu_kernel

HOST = """
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"
namespace optiling {
BEGIN_TILING_DATA_DEF(AddTiling)
TILING_DATA_FIELD_DEF(uint32_t, size);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Add, AddTiling)
static ge::graphStatus Tile(gert::TilingContext *context) {
  AddTiling tiling;
  tiling.set_size(context->GetInputShape(0)->GetStorageShape().GetShapeSize());
  tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), 8);
  context->GetRawTilingData()->SetDataSize(8);
  platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  return context->SetBlockDim(platform.GetCoreNum());
}
}
namespace ops {
struct Add : OpDef {
  explicit Add(const char *name) : OpDef(name) {
    Input("x").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    Output("y").Follow("x");
    AICore().SetTiling(optiling::Tile).AddConfig("ascend910b");
  }
};
OP_ADD(Add);
}
"""

AICPU = """
#include "cpu_kernel.h"
namespace aicpu {
struct Add : CpuKernel {
  uint32_t Compute(CpuKernelContext &ctx) override {
    const float *x = static_cast<float *>(ctx.Input(0)->GetData());
    float *y = static_cast<float *>(ctx.Output(0)->GetData());
    const int64_t size = ctx.Input(0)->NumElements();
    for (int64_t i = 0; i < size; ++i) y[i] = x[i] + x[i];
    return 0;
  }
};
const char *kAdd = "Add";
REGISTER_CPU_KERNEL(kAdd, Add);
}
"""


def time_builds(label: str, source: Path, text: str, build: Callable[[], object]) -> None:
    def edited() -> None:
        source.write_text(f"{text}\nlong edit = {time.time_ns()};\n")
        build()

    cold = best_seconds(edited, runs=1)
    after_edit, unchanged = best_seconds(edited), best_seconds(build, calls=5)
    print(f"{label}: cold {cold:.1f} s, edited {after_edit:.2f} s, unchanged {unchanged:.3f} s")


def time_kernel(kernel: AicpuKernel, size: int) -> None:
    x, y = np.ones((2, size), np.float32)
    simulated = best_seconds(lambda: kernel.run([x], [y]), calls=10)
    plain = best_seconds(lambda: np.add(x, x), calls=100)
    print(f"AI CPU add of {size}: {simulated * 1e3:.2f} ms, {simulated / plain:.0f}x NumPy")


def main(root: Path) -> None:
    cache = CompileCache(root / "cache", root)

    def host() -> HostLibrary:
        return HostLibrary(cache, build_host(cache, ["host.cpp"]))

    def aicpu() -> AicpuKernel:
        return build_aicpu_kernel(cache, ["kernel.cpp"], "Add")

    time_builds("host", root / "host.cpp", HOST, host)
    time_builds("AI CPU", root / "kernel.cpp", AICPU, aicpu)

    library, chip = host(), ChipTable().find("ascend910b")
    assert chip is not None
    tensor = TensorSpec("float32", (64, 64))
    node = Node("Add", (tensor,), (tensor,))
    tiling = best_seconds(lambda: library.tile(node, chip), calls=200)
    print(f"one tiling call: {tiling * 1e3:.2f} ms")
    for size in (1 << 14, 1 << 22):
        time_kernel(aicpu(), size)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
