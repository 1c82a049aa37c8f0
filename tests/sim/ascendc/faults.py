"""Each fault is a kernel that is broken unless `repaired`, with the faulty line marked.

Repaired, each one must give z = x and no error or warning.
"""

import pytest

from tests.sim.ascendc.kernels import Suite

SUITE = Suite()
FAULTS = []
N = 256
MANUAL = {"auto_sync": False}
QUEUES = """TQue<TPosition::VECIN, 2> in; TQue<TPosition::VECOUT, 2> out;
pipe.InitBuffer(in, 2, 256); pipe.InitBuffer(out, 2, 256);
"""


def fault(name, code, words, body, size=N, severity="error", **launch):
    values = (SUITE.add(body), code, severity, words, size, launch)
    FAULTS.append(pytest.param(*values, id=name))


# Sizes, tails and buffers that are used again

fault(
    "a copy whose length is not whole blocks",
    "misaligned",
    "drops the last 4 of these 100 elements",
    """auto a = In<float>(x, 104);
    if (repaired) DataCopyPad(Global<float>(z), a, DataCopyExtParams{1, 400, 0, 0, 0});
    else DataCopy(Global<float>(z), a, 100);  // <-""",
    size=100,
    severity="warning",
)
fault(
    "a UB offset that advances by 4 bytes",
    "misaligned",
    "starts at byte 4 of",
    """auto a = In<float>(x, 256), c = Local<float>(256); const int step = repaired ? 8 : 1;
    for (int i = 0; i < 256; i += step) Adds(c[i], a[i], 0.0f, step);  // <-
    Out(z, c);""",
)
fault(
    "a last tile copied at full size",
    "out-of-bounds",
    "writes bytes 768 to 1023 of z, which has 800 bytes",
    """auto a = In<float>(x, 256);
    for (int i = 0; i < 200; i += 64)
      DataCopy(Global<float>(z)[i], a[i], repaired ? min(64, 200 - i) : 64);  // <-""",
    size=200,
)
fault(
    "scratch space missing from the UB budget at a tiny shape",
    "ub-overflow",
    "the unified buffer of Ascend910B1 has 196608",
    """const int columns = 8, per_row = 4 * columns + (repaired ? 32 : 0);
    const int rows = TOTAL_UB_SIZE / per_row;
    auto tile = Local<float>(rows * columns), maxima = tile; TBuf<> scratch;
    pipe.InitBuffer(scratch, rows * 32);  // <-
    DataCopy(tile, Global<float>(x), 256); Sync<HardEvent::MTE2_V>();
    maxima = scratch.Get<float>(); Duplicate(maxima, 0.0f, 256);
    Max(tile, tile, maxima, 256); tile.SetSize(256); Out(z, tile);""",
)
fault(
    "GetSize on a GlobalTensor bound without a size",
    "uninitialized",
    "SetGlobalBuffer was given no size",
    """auto source = Global<float>(x); if (repaired) source.SetGlobalBuffer((__gm__ float *)x, 256);
    const uint32_t size = source.GetSize();  // <-
    Out(z, In<float>(x, size));""",
)
ALIASED = """auto a = Local<float>(64), c = Local<float>(64); auto alias = a[32];
    SetFlag<HardEvent::V_MTE2>(0);
    for (int round = 0; round < ROUNDS; ++round) {
      WaitFlag<HardEvent::V_MTE2>(0);
      DataCopy(a, Global<float>(x)[64 * round], 64);  // <-
      Sync<HardEvent::MTE2_V>(); Abs(c, a, 32);
      if (!repaired) SetFlag<HardEvent::V_MTE2>(0);
      Abs(c[32], alias, 32);
      if (repaired) SetFlag<HardEvent::V_MTE2>(0);
      Sync<HardEvent::V_MTE3>(); DataCopy(Global<float>(z)[64 * round], c, 64);
      Sync<HardEvent::MTE3_V>();
    }
    WaitFlag<HardEvent::V_MTE2>(0);"""
fault(
    "a flag set while an aliased buffer is still in use",
    "missing-sync",
    "MTE2 writes byte 128 of buffer, which V reads",
    ALIASED.replace("ROUNDS", "4"),
)
fault(
    "ring slots never initialised",
    "uninitialized",
    "which was never written",
    """auto a = In<float>(x, 256), ring = Local<float>(256);
    Duplicate(ring, 0.0f, repaired ? 256 : 64);
    for (int slot = 0; slot < 256; slot += 64) Add(ring[slot], ring[slot], a[slot], 64);  // <-
    Out(z, ring);""",
)

# Order between pipes

fault(
    "a TBuf orders nothing",
    "missing-sync",
    "HardEvent::V_MTE3",
    """auto a = In<float>(x, 256); Abs(a, a, 256); if (repaired) Sync<HardEvent::V_MTE3>();
    DataCopy(Global<float>(z), a, 256);  // <-""",
)
fault(
    "a tensor used without DeQue",
    "missing-sync",
    "V reads byte 0 of in, which MTE2 writes",
    QUEUES
    + """for (int i = 0; i < 256; i += 64) {
      auto a = in.AllocTensor<float>(), c = out.AllocTensor<float>();
      DataCopy(a, Global<float>(x)[i], 64);
      if (repaired) { in.EnQue(a); a = in.DeQue<float>(); }
      Abs(c, a, 64);  // <-
      in.FreeTensor(a); out.EnQue(c); c = out.DeQue<float>();
      DataCopy(Global<float>(z)[i], c, 64); out.FreeTensor(c);
    }""",
)
fault(
    "two stores to the same bytes",
    "missing-sync",
    "PipeBarrier<PIPE_MTE3>",
    """auto a = In<float>(x, 256); DataCopy(Global<float>(z), a[8], 64);
    if (repaired) PipeBarrier<PIPE_MTE3>();
    DataCopy(Global<float>(z), a, 256);  // <-""",
)
fault(
    "two stores of the same values",
    "missing-sync",
    "both write the same values",
    """auto a = In<float>(x, 256); DataCopy(Global<float>(z), a, repaired ? 128 : 200);
    DataCopy(Global<float>(z)[128], a[128], 128);  // <-""",
    severity="warning",
)
fault(
    "interleaved stores share no bytes",
    "missing-sync",
    "byte 32 of z",
    """auto a = In<float>(x, 256); DataCopyParams alternate(16, 1, 1, 1), whole(1, 32, 0, 0);
    DataCopy(Global<float>(z)[8], a[repaired ? 8 : 0], alternate);
    DataCopy(Global<float>(z), a, repaired ? alternate : whole);  // <-""",
)
fault(
    "buffers of a pool that was reset",
    "missing-sync",
    "which MTE3 reads",
    """Out(z, In<float>(x, 256)); if (repaired) PipeBarrier<PIPE_ALL>();
    pipe.Reset();
    Duplicate(Local<float>(8), 0.0f, 8);  // <-""",
)
VECTOR_PAIR = """auto a = In<float>(x, 256), c = Local<float>(256); Abs(c, a, 256);
    if (repaired) PipeBarrier<PIPE_V>();
    Abs(c, c, 256);  // <-
    Out(z, c);"""
SCALAR_READ = """auto a = In<float>(x, 256); Abs(a, a, 256); if (repaired) Sync<HardEvent::V_S>();
    a.SetValue(5, a.GetValue(4) + 1);  // <-
    Out(z, a);"""
SCALAR_WRITE = """auto a = In<float>(x, 256); for (int i = 0; i < 9; ++i) a.SetValue(i, i + 1);
    if (repaired) Sync<HardEvent::S_MTE3>();
    DataCopy(Global<float>(z), a, 256);  // <-"""
fault("V after V", "missing-sync", "PipeBarrier<PIPE_V>", VECTOR_PAIR, built=MANUAL)
fault("S after V", "missing-sync", "HardEvent::V_S", SCALAR_READ, built=MANUAL)
fault("MTE3 after S", "missing-sync", "HardEvent::S_MTE3", SCALAR_WRITE, built=MANUAL)
fault(
    "the compiler's flag for a scalar orders later instructions too",
    "missing-sync",
    "HardEvent::MTE2_MTE3",
    """auto a = Local<float>(256); DataCopy(a, Global<float>(x), 256); if (repaired) a.GetValue(0);
    DataCopy(Global<float>(z), a, 256);  // <-""",
)

# Waits that never end

COPY = "\nOut(z, In<float>(x, 256));"
fault(
    "WaitFlag without SetFlag",
    "deadlock",
    "flag 1 of MTE2_V has not been set",
    "SetFlag<HardEvent::MTE2_V>(repaired); WaitFlag<HardEvent::MTE2_V>(1);  // <-" + COPY,
)
fault(
    "AllocTensor without FreeTensor",
    "deadlock",
    "all 2 buffers of in are in use",
    QUEUES
    + """for (int i = 0; i < 3; ++i) {
      auto a = in.AllocTensor<float>();  // <-
      if (repaired) in.FreeTensor(a);
    }"""
    + COPY,
)
fault(
    "DeQue without EnQue",
    "deadlock",
    "no EnQue",
    QUEUES + "if (repaired) in.EnQue(in.AllocTensor<float>()); in.DeQue<float>();  // <-" + COPY,
)
fault(
    "a core that ends before SyncAll",
    "deadlock",
    "core 1 has ended",
    """if (GetBlockIdx() == 1 && !repaired) return;
    SyncAll();  // <-
    if (GetBlockIdx() == 1) return;"""
    + COPY,
    block_dim=2,
)

# Cores, memory and arguments

fault(
    "a read of another core's result without SyncAll",
    "race",
    "no order against the write",
    """if (GetBlockIdx() == 0) Out(workspace, In<float>(x, 256));
    if (repaired) SyncAll();
    if (GetBlockIdx() == 0) return;
    auto a = Local<float>(256); DataCopy(a, Global<float>(workspace), 256);  // <-
    Out(z, a);""",
    block_dim=2,
    workspace_bytes=[17 << 20],
)
fault(
    "an input that another core uses as scratch space",
    "race",
    "no order against the write",
    """auto a = Local<float>(256); DataCopy(a, Global<float>(x), 256);  // <-
    if (GetBlockIdx() == 0) Out(z, a);
    if (GetBlockIdx() == 0 || repaired) return;
    auto zeros = Local<float>(8); Duplicate(zeros, 0.0f, 8); Out(x, zeros); Out(x, a);""",
    block_dim=2,
)
fault(
    "scalar writes to one cache line",
    "race",
    "64-byte cache line",
    """const int split = repaired ? 128 : 120;
    for (int i = GetBlockIdx() ? split : 0; i < (GetBlockIdx() ? 256 : split); ++i)
      Global<float>(z).SetValue(i, Global<float>(x).GetValue(i));  // <-""",
    block_dim=2,
)
fault(
    "a scalar read of garbage that decides a branch",
    "uninitialized",
    "the output changes",
    """auto a = In<float>(x, 256); auto flags = Local<int32_t>(8);
    if (repaired) flags.SetValue(3, 0);
    const int32_t flag = flags.GetValue(3);  // <-
    a.SetValue(0, 1.0f + flags.GetValue(4) * 0);
    if (flag < 0) Muls(a, a, 2.0f, 256);
    Out(z, a);""",
)
fault(
    "a scalar read past a buffer",
    "out-of-bounds",
    "reads bytes 1024 to 1027 of buffer",
    """auto a = In<float>(x, 256);
    for (int i = 0; i < 257 - repaired; ++i) a.GetValue(i);  // <-
    Out(z, a);""",
)
fault(
    "a changed input",
    "input-modified",
    "changes input x",
    "Out(z, In<float>(x, 256)); Global<float>(x).SetValue(7, repaired ? 8 : 0);  // <-",
)
fault(
    "Compare takes whole repeats",
    "uninitialized",
    "which was never written",
    """auto a = In<float>(x, 256); auto bits = Local<uint8_t>(32);
    Compare(bits, a, a, CMPMODE::EQ, repaired ? 256 : 255);
    Select(a, bits, a, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 256);  // <-
    Out(z, a);""",
)
fault(
    "garbage bits move with a shift",
    "uninitialized",
    "which was never written",
    """auto a = In<float>(x, 256), few = Local<float>(64); auto bits = Local<uint32_t>(8);
    Duplicate(few, 1.0f, 10);
    CompareScalar(bits, few, 1.0f, CMPMODE::EQ, 64);  // <-
    ShiftRight(bits, bits, repaired ? 2u : 3u, 1);
    Select(a, bits, a, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 8);
    Out(z, a);""",
)
fault(
    "a source that partly overlaps",
    "overlap",
    "partly overlaps",
    "auto a = In<float>(x, 256); Abs(a[repaired ? 0 : 8], a, 64);  // <-\nOut(z, a);",
)
fault(
    "a dtype that the chip lacks",
    "unsupported-on-soc",
    "Exp: Ascend910B1 does not have it for int32",
    "auto n = In<int32_t>(x, 8); if (!repaired) Exp(n, n, 8);  // <-" + COPY,
)
fault(
    "a TBuf without InitBuffer",
    "bad-argument",
    "has no buffer",
    """TBuf<> buffer; if (repaired) pipe.InitBuffer(buffer, 32);
    Duplicate(buffer.Get<float>(), 0.0f, 8);  // <-"""
    + COPY,
)
fault(
    "a negative count",
    "out-of-bounds",
    "a count of -8",
    "Duplicate(Local<float>(8), 0.0f, repaired ? 8 : -8);  // <-" + COPY,
)
fault(
    "tiling data wider than the host wrote",
    "tiling-layout",
    "reads 16 bytes of tiling data, but the host wrote 4",
    """struct Wide { int64_t a, b; };
    if (!repaired) { GET_TILING_DATA_WITH_STRUCT(Wide, wide, tiling); }  // <-"""
    + COPY,
)

# Kernels that die

fault(
    "a wild pointer",
    "crash",
    "SIGSEGV",
    "float sum = 0; if (!repaired) sum = *(&sum + (1L << 50));  // <-" + COPY,
)
fault(
    "a division by zero that no instruction is left for",
    "crash",
    "division by zero",
    "int32_t count = repaired; int32_t share = 1 / count;  // <-" + COPY,
)
fault(
    "a remainder by zero",
    "crash",
    "division by zero",
    "uint64_t count = repaired; uint64_t tail = count % count;  // <-" + COPY,
)
fault(
    "a trap",
    "crash",
    "Trap",
    "if (!repaired) Trap();  // <-" + COPY,
)
fault("an assertion", "crash", "failed: repaired", 'assert(repaired, "no");  // <-' + COPY)
BRIEF = {"cpu_seconds": 0.2}
fault("an endless loop", "timeout", "0.2 s", "while (!repaired) {}  // <-" + COPY, built=BRIEF)
