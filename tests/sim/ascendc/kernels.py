"""Builds many small kernels as one file, since a compile costs more than a hundred runs."""

import textwrap
from dataclasses import dataclass, field

import numpy as np

from opbuild.model.soc import ChipTable
from opbuild.native.cache import CompileCache
from opbuild.sim.ascendc import KernelSource, Parameter, build_ascendc_kernel

FRAME = """#include "kernel_operator.h"
using namespace AscendC;

template <typename T>
__aicore__ GlobalTensor<T> Global(GM_ADDR address) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer((__gm__ T *)address);
  return tensor;
}

template <typename T>
__aicore__ LocalTensor<T> Local(uint32_t count) {
  TBuf<> buffer;
  GetTPipePtr()->InitBuffer(buffer, count * sizeof(T));
  return buffer.Get<T>();
}

template <typename T>
__aicore__ LocalTensor<T> In(GM_ADDR address, uint32_t count) {
  LocalTensor<T> tensor = Local<T>(count);
  DataCopy(tensor, Global<T>(address), count);
  PipeBarrier<PIPE_ALL>();
  return tensor;
}

template <typename T>
__aicore__ void Out(GM_ADDR address, const LocalTensor<T> &tensor) {
  PipeBarrier<PIPE_ALL>();
  DataCopy(Global<T>(address), tensor, tensor.GetSize());
}

template <HardEvent event>
__aicore__ void Sync() {
  SetFlag<event>(EVENT_ID0);
  WaitFlag<event>(EVENT_ID0);
}

extern "C" __global__ __aicore__ void test(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace,
                                           GM_ADDR tiling) {
  TPipe pipe;
  const bool repaired = *(__gm__ int32_t *)tiling;
  if (const auto *words = (__gm__ int32_t *)tiling; words[0] < 0) {
    x += GetBlockIdx() * words[1], y += GetBlockIdx() * words[2], z += GetBlockIdx() * words[3];
  }
"""
MARK = "// <-"


def build(root, cache_folder, text, soc="ascend910b", cpu_seconds=10, **options):
    (root / "test.cpp").write_text(text)
    tensors = {
        "inputs": (Parameter("x", "float32"), Parameter("y", "float32")),
        "outputs": (Parameter("z", "float32"),),
    }
    source = KernelSource(root / "test.cpp", "test", **tensors | options)
    cache = CompileCache(cache_folder, root)
    return build_ascendc_kernel(cache, source, ChipTable().find(soc), cpu_seconds)


def run_both_ways(kernel, x, y, z, tiling, updates_y=False, **launch):
    """Gives the result in batches, which must be that of a plain run. It changes no array."""
    outcomes = []
    # The last run reuses the plans of the one before.
    for kernel.batching in (False, True, True):
        own_y, own_z = y.copy(), z.copy()
        result = kernel.run([x, own_y], [own_z], tiling, in_place=[own_y] * updates_y, **launch)
        writers = [result.work.last_writer(0, element) for element in (0, z.size // 2, z.size - 1)]
        outcomes.append((result, result.work.lines_run(), writers, own_y, own_z))
    plain, *others = outcomes
    for batched in others:
        assert batched[:3] == plain[:3]
        for ours, theirs in zip(batched[3:], plain[3:], strict=True):
            np.testing.assert_array_equal(ours, theirs)
    return others[0][0]


@dataclass
class Suite:
    """Each snippet is the body of a kernel, and is chosen by the tiling key."""

    snippets: list[str] = field(default_factory=list)
    kernels: dict = field(default_factory=dict)
    # Each snippet also runs on so many cores at once, each with data of its own.
    cores: int = 0

    def add(self, body):
        self.snippets.append(textwrap.dedent(body).strip())
        return len(self.snippets) - 1

    def text(self, count=None):
        parts = enumerate(self.snippets[:count])
        return FRAME + "".join(f"if (TILING_KEY_IS({key})) {{\n{body}\n}}\n" for key, body in parts)

    def line(self, key):
        """The line of the snippet that is marked."""
        before = self.snippets[key][: self.snippets[key].index(MARK)]
        return self.text(key).count("\n") + before.count("\n") + 2

    def runner(self, root, cache_folder):
        def run(key, x, y, z, repaired=False, built=(), **launch):
            options = dict(built)
            name = repr(options)
            if name not in self.kernels:
                self.kernels[name] = build(root, cache_folder, self.text() + "}\n", **options)
            if self.cores:
                arrays = [np.stack([np.roll(a, n) for n in range(self.cores)]) for a in (x, y, z)]
                tiling = [np.array([-1, x.nbytes, y.nbytes, z.nbytes], np.int32)]
                given = launch | {"block_dim": self.cores}
                run_both_ways(self.kernels[name], *arrays, tiling, tiling_key=key, **given)
            tiling = [np.array([repaired], np.int32)]
            return self.kernels[name].run([x, y], [z], tiling, tiling_key=key, **launch)

        return run
