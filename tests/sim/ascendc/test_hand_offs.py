"""The calls by which cores wait for each other, and pools of a kernel's own."""

import numpy as np
import pytest

from tests.sim.ascendc.kernels import FRAME, build

CORES = 3
HELPERS = """class Backwards {
 public:
  __aicore__ Backwards() { Init(); }
  template <typename Buffers>
  __aicore__ void Give(Buffers &buffers, uint8_t count, uint32_t offset) {
    buffers.InitStartBufHandle(GetBufHandle(GetCurBufSize()), count, 32);
    for (uint8_t i = 0; i < count; ++i) {
      buffers.InitBufHandle(this, i, GetBufHandle(GetCurBufSize()), GetCurAddr() + offset - 32 * i,
                            32);
    }
    SetCurBufSize(GetCurBufSize() + count);
  }
  EXTERN_IMPL_BUFPOOL(Backwards, TPosition::VECCALC, 4);
};

__aicore__ void AddDigit(GM_ADDR z, const LocalTensor<float> &sum, bool is_first) {
  Duplicate(sum, 0.0f, 8); PipeBarrier<PIPE_ALL>();
  if (!is_first) DataCopy(sum, Global<float>(z), 8);
  PipeBarrier<PIPE_ALL>();
  Muls(sum, sum, 10.0f, 8); Adds(sum, sum, float(GetBlockIdx() + 1), 8); Out(z, sum);
}
"""
BODY = """auto flags = Global<int32_t>(y); auto own = Local<int32_t>(32);
auto sum = Local<float>(8); const int core = GetBlockIdx();
if (TILING_KEY_IS(0)) {
  if (core < 2 && repaired) IBWait(flags, own, core + 1, 1);
  AddDigit(z, sum, core == 2);
  if (core > 0) IBSet(flags, own, core, 1);
} else if (TILING_KEY_IS(1)) {
  if (core == 0) IBWait(flags, own, 1, repaired);
  if (core == 1) AddDigit(z, sum, true), IBSet(flags, own, 1, 1);
} else if (TILING_KEY_IS(2)) {
  InitDetermineComputeWorkspace(flags, own);
  for (int round = 0; round < 2; ++round) {
    WaitPreBlock(flags, own);
    AddDigit(z, sum, round + core == 0);
    if (repaired || core != 1) NotifyNextBlock(flags, own);
  }
} else if (TILING_KEY_IS(3) && core == 0) {
  Backwards pool; TQue<TPosition::VECIN, 1> queue; TBuf<> spare;
  pipe.InitBufPool(pool, 128);
  pool.Give(queue, 2, repaired ? 96 : 100); pool.Give(spare, 1, 0);
  auto first = queue.AllocTensor<float>(), second = queue.AllocTensor<float>();
  const uint64_t start = spare.Get<float>().GetPhyAddr();
  const int64_t places = 1000 * (first.GetPhyAddr() - start) + second.GetPhyAddr() - start;
  Duplicate(sum, float(places), 8);
  Out(z, sum); queue.FreeTensor(first); queue.FreeTensor(second);
}
}
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory, cache_folder):
    text = FRAME.replace('extern "C"', HELPERS + 'extern "C"') + BODY
    kernel = build(tmp_path_factory.mktemp("kernel"), cache_folder, text)

    def run_key(key, repaired):
        x, y, z = (np.zeros(size, np.float32) for size in (8, 64, 8))
        tiling = [np.array([repaired], np.int32)]
        return kernel.run([x, y], [z], tiling, tiling_key=key, block_dim=CORES, in_place=[y]), z

    return run_key


@pytest.mark.parametrize(
    ("key", "value", "code"),
    [(0, 321, "race"), (1, 2, "deadlock"), (2, 123123, "deadlock"), (3, 96064, "misaligned")],
    ids=["a chain of waits", "the number of the event", "cores in turn", "a pool's addresses"],
)
def test_a_broken_kernel_and_its_twin(run, key, value, code):
    result, z = run(key, repaired=True)
    assert not result.findings
    assert z.tolist() == [value] * 8
    assert code in [finding.code for finding in run(key, repaired=False)[0].errors]
