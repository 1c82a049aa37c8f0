// The vendor's CPU debugging. A comment at the end of a line marks it for the tests.
#include "kernel_operator.h"
#include "scenarios.h"
#include "tikicpulib.h"

constexpr uint32_t kBlocks = 4, kShare = 64, kCount = kBlocks * kShare;

extern "C" __global__ __aicore__ void shift(GM_ADDR from, GM_ADDR to, int32_t addend) {
  using namespace AscendC;
  GlobalTensor<int32_t> source, target;
  source.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t *>(from) + GetBlockIdx() * kShare);
  target.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t *>(to) + GetBlockIdx() * kShare);
  TPipe pipe;
  TBuf<> buffer;
  pipe.InitBuffer(buffer, kShare * sizeof(int32_t));
  LocalTensor<int32_t> tile = buffer.Get<int32_t>();
  DataCopy(tile, source, kShare);  // load
  PipeBarrier<PIPE_ALL>();
  if (TILING_KEY_IS(7)) addend = -addend;
  Adds(tile, tile, addend, kShare);
  PipeBarrier<PIPE_ALL>();
  DataCopy(target, tile, kShare);  // store
}

int32_t *x, *y;

void Shift(int32_t *from, int32_t *to, int32_t addend) {
  ICPU_RUN_KF(shift, kBlocks, (uint8_t *)from, (uint8_t *)to, addend);  // launch
}

SCENARIO(host_changes_memory_between_launches) {
  Shift(x, y, 5);
  for (int32_t i = 0; i < kCount; ++i) EXPECT(y[i] == i + 5);
  y[3] = 100;
  ICPU_SET_TILING_KEY(7);
  Shift(y, x, 2);
  for (int32_t i = 0; i < kCount; ++i) EXPECT(x[i] == (i == 3 ? 98 : i + 3));
  AscendC::GmFree(x);
  AscendC::GmFree(y);
}

SCENARIO(input_of_minus_ones) {
  for (int32_t i = 0; i < kCount; ++i) y[i] = -1;
  Shift(y, x, 3);
  EXPECT(x[0] == 2);
}

SCENARIO(writes_too_much) { Shift(x, y + kShare, 1); }
SCENARIO(input_never_written) {
  Shift(y, x, 1);
  EXPECT(x[0] == -1);
}

void SetUp() {
  AscendC::SetKernelMode(KernelMode::AIV_MODE);
  ICPU_SET_TILING_KEY(0);
  x = static_cast<int32_t *>(AscendC::GmAlloc(kCount * sizeof(int32_t)));
  y = static_cast<int32_t *>(AscendC::GmAlloc(kCount * sizeof(int32_t)));
  for (int32_t i = 0; i < kCount; ++i) x[i] = i;
}
