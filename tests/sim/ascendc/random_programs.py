"""One kernel that follows a program in its tiling data, and random programs for it."""

from dataclasses import dataclass

import numpy as np

TILE = 128
FLAG_BYTES = 512
_USUAL = """Load LoadWeights Add Exp Muls MulsByPlace Fill Accumulate Max Choose Count
Barrier""".split()  # noqa: SIM905
_RARE = """LoadRagged LoadPadded Reload Store StoreRagged Spill Update Clear Sum Normalize SetScalar
ReadInput Branch Round Estimate Flag SyncAll Atomic ScalarStore Pointer Print
HandOver""".split()  # noqa: SIM905
OPERATIONS = _USUAL + _RARE

KERNEL = f"""#include "kernel_operator.h"
using namespace AscendC;
enum Operation {{ {", ".join(f"k{name}" for name in OPERATIONS)} }};
constexpr int kTile = {TILE}, kFlagBytes = {FLAG_BYTES};
"""
KERNEL += r"""
struct Words { int32_t operation, a, b, c, count, shift, cores; };
using Line = __gm__ Words;
struct Program { int32_t rounds, extra_cores, stride, lengths[3]; Words lines[64]; };
int64_t counter, hand_overs;

struct Core {
  TPipe pipe;
  TQue<TPosition::VECIN, 2> in;
  TQue<TPosition::VECOUT, 2> out;
  TBuf<> buffers;
  LocalTensor<float> t[4], work, small;
  GlobalTensor<float> x, y, z, spill;
  GlobalTensor<uint32_t> flags;

  __aicore__ void Take(LocalTensor<float> tile, const Line &line) {
    in.EnQue(tile);
    tile = in.DeQue<float>();
    DataCopy(t[line.a], tile, kTile);
    if (ORDERS_ITSELF) PipeBarrier<PIPE_V>();
    in.FreeTensor(tile);
  }

  __aicore__ void Give(GlobalTensor<float> target, const Line &line, uint32_t count) {
    LocalTensor<float> tile = out.AllocTensor<float>();
    Adds(tile, t[line.a], 0.0f, kTile);
    out.EnQue(tile);
    tile = out.DeQue<float>();
    DataCopyPad(target, tile, DataCopyExtParams{1, count * 4, 0, 0, 0});
    out.FreeTensor(tile);
  }

  __aicore__ void Load(GlobalTensor<float> source, const Line &line, uint32_t count,
                       uint8_t padding = 0) {
    LocalTensor<float> tile = in.AllocTensor<float>();
    DataCopyPad(tile, source, {1, count * 4, 0, 0, 0}, {line.b > 0, 0, padding, float(line.c)});
    Take(tile, line);
  }

  __aicore__ void Run(const Line &line, int64_t place) {
    if (!(line.cores >> GetBlockIdx() & 1)) return;
    LocalTensor<float> a = t[line.a], b = t[line.b], c = t[line.c];
    const int64_t at = place + line.shift;
    const uint32_t count = line.count;
    switch (line.operation) {
      case kLoad: Load(x[at], line, kTile); break;
      case kLoadRagged: Load(x[at], line, count); break;
      case kLoadPadded: Load(x[at], line, kTile - 3, 3); break;
      case kLoadWeights: Load(x, line, kTile); break;
      case kReload: Load((line.b ? spill : z)[at], line, kTile); break;
      case kStore: Give(z[at], line, kTile); break;
      case kStoreRagged: Give(z[at], line, count); break;
      case kSpill: Give(spill[at], line, kTile); break;
      case kUpdate: Load(y[at], line, kTile); Give(y[place], line, kTile); break;
      case kAdd: Add(a, b, c, count); break;
      case kExp: Exp(a, b, count); break;
      case kMuls: Muls(a, b, 0.5f, count); break;
      case kMulsByPlace: Muls(a, b, float(place % 7), count); break;
      case kClear: Muls(a, a, 0.0f, kTile); break;
      case kFill: Duplicate(a, float(GetBlockIdx()), kTile); break;
      case kAccumulate: Axpy(a, b, 0.25f, count); break;
      case kSum: ReduceSum(a, b, work, count); if (line.c) Adds(a, a, GetAccVal<float>(), 8); break;
      case kMax: WholeReduceMax(a, b, 64, 2, 1, 1, 8); break;
      case kNormalize:
        ReduceMax(small, b, work, count);
        if (ORDERS_ITSELF) PipeBarrier<PIPE_ALL>();
        Adds(a, b, -small.GetValue(0), count);
        break;
      case kSetScalar: a.SetValue(count - 1, float(place)); break;
      case kReadInput: Adds(a, b, x.GetValue(at), count); break;
      case kBranch: if (b.GetValue(count - 1) > 0) Abs(a, c, kTile); break;
      case kChoose:
        Compare(small.ReinterpretCast<uint8_t>(), b, c, CMPMODE::LT, kTile);
        Select(a, small.ReinterpretCast<uint8_t>(), b, c, SELMODE::VSEL_TENSOR_TENSOR_MODE, count);
        break;
      case kRound:
        Adds(a, b, float(ScalarCast<float, int32_t, RoundMode::CAST_FLOOR>(c.GetValue(3))), count);
        break;
      case kEstimate: Reciprocal(a, b, count); break;
      case kFlag:
        SetFlag<HardEvent::MTE3_MTE2>(EVENT_ID1);
        if (line.a) WaitFlag<HardEvent::MTE3_MTE2>(EVENT_ID1);
        break;
      case kBarrier: PipeBarrier<PIPE_ALL>(); break;
      case kSyncAll: SyncAll(); break;
      case kAtomic:
        SetAtomicAdd<float>();
        Give(y, line, kTile);
        SetAtomicNone();
        PipeBarrier<PIPE_ALL>();
        break;
      case kScalarStore: spill.SetValue(at, a.GetValue(0)); break;
      case kPointer: ((__ubuf__ float *)a.GetPhyAddr())[1] = b(2); break;
      case kPrint: printf("%d %f\n", place, a.GetValue(0)); break;
      case kHandOver:
        flags.SetValue(16 * GetBlockIdx(), ++hand_overs);
        while (flags.GetValue(16 * ((GetBlockIdx() + line.a) % GetBlockNum())) < hand_overs) {}
        break;
      case kCount: Adds(a, b, float(++counter), count); break;
    }
    if (ORDERS_ITSELF && line.shift == 0) PipeBarrier<PIPE_ALL>();
  }
};

extern "C" __global__ __aicore__ void test(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace,
                                           GM_ADDR tiling) {
  const auto &program = *(__gm__ Program *)tiling;
  Core core;
  core.x.SetGlobalBuffer((__gm__ float *)x);
  core.y.SetGlobalBuffer((__gm__ float *)y);
  core.z.SetGlobalBuffer((__gm__ float *)z);
  core.spill.SetGlobalBuffer((__gm__ float *)(GetUserWorkspace(workspace) + kFlagBytes));
  core.flags.SetGlobalBuffer((__gm__ uint32_t *)GetUserWorkspace(workspace));
  core.pipe.InitBuffer(core.in, 2, kTile * 4);
  core.pipe.InitBuffer(core.out, 1, kTile * 4);
  core.pipe.InitBuffer(core.buffers, 6 * kTile * 4);
  for (int i = 0; i < 4; ++i) core.t[i] = core.buffers.Get<float>()[i * kTile];
  core.work = core.t[3][kTile];
  core.small = core.work[kTile];
  const int64_t index = GetBlockIdx(), rounds = program.rounds + (index < program.extra_cores);
  const int64_t first = index * program.rounds + min(index, int64_t(program.extra_cores));
  const Line *line = program.lines;
  for (int part = 0; part < 3; line += program.lengths[part++]) {
    for (int64_t round = 0; round < (part == 1 ? rounds : 1); ++round) {
      const int64_t tile = program.stride ? round * GetBlockNum() + index : first + round;
      for (int i = 0; i < program.lengths[part]; ++i) core.Run(line[i], tile * kTile);
    }
  }
}
"""


@dataclass
class Program:
    cores: int
    size: int
    tiling: list


def random_program(random):
    """Most are right, or nearly so, since a run with an error is never batched."""
    cores = int(random.choice([1, 2, 3, 7]))
    rounds, extra_cores = int(random.choice([1, 3, 12, 25])), int(random.integers(cores))

    def line(name, a=None):
        buffers = random.integers(4, size=3)
        buffers[0] = buffers[0] if a is None else a
        count = TILE if random.random() < 0.7 else random.integers(1, TILE + 1)
        shift = 0 if random.random() < 0.98 else random.choice([-TILE, 4, TILE])
        chosen = -1 if random.random() < 0.96 else random.integers(1 << cores)
        return [OPERATIONS.index(name), *buffers, count, shift, chosen]

    def some(most):
        kinds = (_USUAL if random.random() < 0.6 else OPERATIONS for _ in range(most))
        return [line(random.choice(names)) for names in kinds][: random.integers(most + 1)]

    before = [line("Load", a) for a in range(4) if random.random() < 0.95] + some(2)
    body = [line("Load", 0), *some(6), line("Store", int(random.integers(2)))]
    parts = [before, body, some(2)]
    head = [rounds, extra_cores, random.integers(2), *map(len, parts)]
    tiling = [np.array(head, np.int32), np.array([*before, *body, *parts[2]], np.int32)]
    return Program(cores, (cores * rounds + extra_cores) * TILE, tiling)
