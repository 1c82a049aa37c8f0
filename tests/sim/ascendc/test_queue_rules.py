"""The rules of pipes, pools, queues and flags, and the state that a kernel leaves behind.

Each broken kernel has the faulty line marked. If `repaired`, it must be quiet.
"""

import numpy as np
import pytest

from tests.sim.ascendc.kernels import Suite, build

SUITE = Suite(cores=3)
RULES = []
X = np.arange(1, 257, dtype=np.float32)
# It comes from y, so that the broken kernels also run on several cores at once.
REPAIRED = "const bool repaired = Global<float>(y).GetValue(0) > 0;\n"
COPY = "\nPipeBarrier<PIPE_ALL>(); Out(z, In<float>(x, 256));"
QUEUES = """TQue<TPosition::VECIN, 2> in, other; TQue<TPosition::VECOUT, 2> out;
pipe.InitBuffer(in, 2, 256);
pipe.InitBuffer(other, 1, 256);
pipe.InitBuffer(out, 2, 256);
auto a = in.AllocTensor<float>();
"""


def rule(name, severity, code, words, body, ending=COPY):
    RULES.append(pytest.param(SUITE.add(REPAIRED + body + ending), severity, code, words, id=name))


def launch(run, key, repaired=False):
    z = np.zeros(256, np.float32)
    return run(key, X, X * repaired, z), z


# State for the next kernel

rule(
    "a flag that is never awaited",
    "error",
    "leftover-state",
    "SetFlag sets flag 3 of V_MTE2, and no WaitFlag takes it",
    """SetFlag<HardEvent::V_MTE2>(3);  // <-
    if (repaired) WaitFlag<HardEvent::V_MTE2>(3);""",
)
rule(
    "a tensor that stays in its queue",
    "error",
    "leftover-state",
    "no DeQue takes it",
    QUEUES + "in.EnQue(a);  // <-\nif (repaired) in.DeQue<float>();",
)
rule(
    "the atomic mode",
    "warning",
    "leftover-state",
    "call SetAtomicNone",
    COPY + "\nSetAtomicAdd<float>();  // <-\nif (repaired) SetAtomicNone();",
    ending="",
)
rule(
    "counter mode",
    "warning",
    "leftover-state",
    "call SetMaskNorm",
    COPY + "\nSetMaskCount();  // <-\nif (repaired) SetMaskNorm();",
    ending="",
)

# Event IDs

rule(
    "FetchEventID gives one ID twice",
    "error",
    "missing-sync",
    "flag 0 of MTE2_V is set again",
    """constexpr auto event = HardEvent::MTE2_V;
    const auto first = repaired ? pipe.AllocEventID<event>() : pipe.FetchEventID<event>();
    const auto second = pipe.FetchEventID<event>();
    SetFlag<event>(first);
    SetFlag<event>(second);  // <-
    WaitFlag<event>(first); WaitFlag<event>(second);""",
)
rule(
    "a fixed ID that a queue holds",
    "warning",
    "event-collision",
    "SetFlag sets flag 0 of V_MTE2, which FreeTensor has set",
    QUEUES
    + """in.FreeTensor(a);
    const int id = repaired ? pipe.FetchEventID(HardEvent::V_MTE2) : EVENT_ID0;
    SetFlag<HardEvent::V_MTE2>(id);  // <-
    WaitFlag<HardEvent::V_MTE2>(id);""",
)
rule(
    "a queue takes an ID that was only fetched",
    "warning",
    "event-collision",
    "EnQue sets flag 0 of MTE2_V, which SetFlag has set",
    QUEUES
    + """constexpr auto event = HardEvent::MTE2_V;
    const auto id = repaired ? pipe.AllocEventID<event>() : pipe.FetchEventID<event>();
    SetFlag<event>(id);
    in.EnQue(a);  // <-
    WaitFlag<event>(id); in.DeQue<float>();""",
)
rule(
    "a wait that takes the queue's flag orders too little",
    "error",
    "missing-sync",
    "which MTE2 writes",
    QUEUES
    + """in.EnQue(a); auto late = Local<float>(256); DataCopy(late, Global<float>(x), 256);
    SetFlag<HardEvent::MTE2_V>(repaired); WaitFlag<HardEvent::MTE2_V>(repaired);
    Abs(late, late, 256);  // <-
    in.DeQue<float>();""",
)
rule(
    "more buffers at one position than IDs",
    "error",
    "bad-argument",
    "all 8 event IDs of V_MTE2 are taken",
    """TQue<TPosition::VECIN, 1> queues[9];
    for (auto &queue : queues) {
      pipe.InitBuffer(queue, 1, 32); auto a = queue.AllocTensor<float>();
      queue.FreeTensor(a);  // <-
      if (repaired) queue.FreeAllEvent();
    }""",
)
rule(
    "IDs that are never released",
    "error",
    "bad-argument",
    "all 8 event IDs of V_S are taken",
    """for (int i = 0; i < 9; ++i) {
      auto id = pipe.AllocEventID<HardEvent::V_S>();  // <-
      if (repaired) pipe.ReleaseEventID<HardEvent::V_S>(id);
    }""",
)
rule(
    "the release of an ID that does not exist",
    "error",
    "bad-argument",
    "an event ID",
    "pipe.ReleaseEventID<HardEvent::V_S>(repaired ? 7 : 8);  // <-",
)
rule(
    "a flag from a pipe to itself",
    "error",
    "bad-argument",
    "not from V to V",
    "if (!repaired) set_flag(PIPE_V, PIPE_V, EVENT_ID0);  // <-",
)

# The states of a queue's buffer

FILLED = QUEUES + "Duplicate(a, 1.0f, 64); a.GetValue(0); if (!repaired) in.FreeTensor(a);\n"
for user, use in {
    "a vector call": "Abs(Local<float>(64), a, 64);",
    "a copy": "DataCopy(a[8], Global<float>(x), 8);",
    "GetValue": "a.GetValue(1); a.SetValue(1, 2.0f);",
    "EnQue": "in.EnQue(a); in.DeQue<float>();",
}.items():
    words = "uses a tensor of in after FreeTensor"
    rule(f"{user} after FreeTensor", "warning", "use-after-free", words, f"{FILLED}{use}  // <-")
rule(
    "a second FreeTensor",
    "error",
    "bad-argument",
    "is free already",
    QUEUES + "in.EnQue(a); in.FreeBuffer(in.DeQue());\nif (!repaired) in.FreeTensor(a);  // <-",
)
rule(
    "FreeTensor of a TBuf's tensor",
    "error",
    "bad-argument",
    "came from no queue",
    QUEUES + "if (!repaired) a = Local<float>(8);\nin.FreeTensor(a);  // <-",
)
rule(
    "FreeTensor at another position",
    "error",
    "deadlock",
    "it sets a flag of MTE3_V, and in waits for V_MTE2",
    QUEUES + "if (repaired) in.FreeTensor(a); else out.FreeTensor(a);  // <-",
)
rule(
    "FreeTensor of another queue's tensor",
    "warning",
    "bad-argument",
    "other frees a tensor of in",
    QUEUES + "(repaired ? in : other).FreeTensor(a);  // <-",
)
rule(
    "EnQue of another queue's tensor",
    "warning",
    "bad-argument",
    "out is given a tensor of in",
    QUEUES + "out.EnQue(repaired ? out.AllocTensor<float>() : a);  // <-\nout.DeQue<float>();",
)
rule(
    "two parts of one buffer in a queue",
    "error",
    "bad-argument",
    "is in in already",
    QUEUES
    + """in.EnQue(a);
    in.EnQue(repaired ? in.AllocTensor<float>() : a[32]);  // <-
    in.DeQue<float>(); in.DeQue<float>();""",
)
rule(
    "more tensors than the depth",
    "error",
    "bad-argument",
    "the queue's depth is 1",
    """TQue<TPosition::VECIN, 1> queue; pipe.InitBuffer(queue, 2, 32);
    queue.EnQue(queue.AllocTensor<float>()); if (repaired) queue.DeQue<float>();
    queue.EnQue(queue.AllocTensor<float>());  // <-
    queue.DeQue<float>();""",
)
rule(
    "DeQue with other positions than EnQue",
    "error",
    "deadlock",
    "its positions mean MTE2_MTE3, and those of EnQue meant MTE2_V",
    """TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue; pipe.InitBuffer(queue, 1, 32);
    queue.EnQue<TPosition::GM, TPosition::VECIN>(queue.AllocTensor<float>());
    if (repaired) queue.DeQue<TPosition::GM, TPosition::VECIN, float>();
    else queue.DeQue<float>();  // <-""",
)
rule(
    "a TQueConfig that InitBuffer contradicts",
    "error",
    "bad-argument",
    "bufferNumber of 1, and InitBuffer is given 2",
    """static constexpr TQueConfig config = {false, false, false, 0, 1};
    TQue<TPosition::VECIN, 1, &config> queue;
    pipe.InitBuffer(queue, repaired ? 1 : 2, 32);  // <-""",
)

# Pipes, pools and buffers

rule(
    "a second TPipe",
    "warning",
    "bad-argument",
    "call Destroy on the first",
    "if (repaired) pipe.Destroy();\nTPipe second;  // <-",
)
rule(
    "more than 64 buffers",
    "error",
    "bad-argument",
    "buffer number 65, and a TPipe holds 64",
    """TBuf<> buffers[65];
    for (int i = 0; i < (repaired ? 63 : 65); ++i) pipe.InitBuffer(buffers[i], 32);  // <-""",
)
POOL = "TBufPool<TPosition::VECCALC> pool, twin; TBuf<> part; pipe.InitBufPool(pool, 256);\n"
rule(
    "more buffers than a pool's bufIDSize",
    "error",
    "bad-argument",
    "the bufIDSize of its TBufPool is 4",
    POOL + "for (int i = repaired; i < 5; ++i) pool.InitBuffer(part, 32);  // <-",
)
rule(
    "a pool that is larger than the one it shares",
    "warning",
    "ub-overflow",
    "shares the place of one that has 256",
    POOL + "pipe.InitBufPool(twin, repaired ? 256 : 288, pool);  // <-",
)
rule(
    "a pool has no place after Reset",
    "warning",
    "ub-overflow",
    "after Reset, a pool starts at byte 0",
    POOL
    + """pool.Reset(); if (repaired) pipe.InitBufPool(pool, 256);
    pool.InitBuffer(part, 32);  // <-""",
)
rule(
    "one block more than the unified buffer, which nothing touches",
    "error",
    "ub-overflow",
    "take 196640 bytes, and the unified buffer of Ascend910B1 has 196608",
    COPY + "\nTBuf<> rest; pipe.InitBuffer(rest, TOTAL_UB_SIZE - 1024 + !repaired);  // <-",
    ending="",
)
rule(
    "a placed tensor that passes the unified buffer",
    "error",
    "ub-overflow",
    "ends after 196612 bytes",
    "LocalTensor<float> a(TPosition::VECCALC, TOTAL_UB_SIZE - 32, repaired ? 8 : 9);  // <-",
)
rule(
    "a placed tensor off a block",
    "error",
    "misaligned",
    "starts at byte 4112",
    "LocalTensor<float> a(TPosition::VECCALC, repaired ? 4096 : 4112, 8);  // <-",
)
rule(
    "GetWithOffset past the end of a TBuf",
    "warning",
    "out-of-bounds",
    "up to byte 96 of part, which has 64",
    """TBuf<> part; pipe.InitBuffer(part, 64);
    part.GetWithOffset<float>(repaired ? 8 : 16, 32);  // <-""",
)


@pytest.mark.parametrize(("key", "severity", "code", "words"), RULES)
def test_broken_rule_is_reported_at_its_line(run, key, severity, code, words):
    result, _ = launch(run, key)
    found = [f for f in result.findings if (f.severity, f.code) == (severity, code)]
    assert [f.line for f in found] == [SUITE.line(key)], result.findings
    assert words in found[0].message
    assert bool(result.errors) == (severity == "error"), result.findings


@pytest.mark.parametrize(("key", "severity", "code", "words"), RULES)
def test_repaired_kernel_is_quiet(run, key, severity, code, words):
    result, z = launch(run, key, repaired=True)
    assert result.findings == ()
    np.testing.assert_array_equal(z, X)


def tiles(queue, take, dequeue):
    return f"""{queue} in; pipe.InitBuffer(in, 2, 32); auto c = Local<float>(256);
    for (int i = 0; i < 256; i += 8) {{
      LocalTensor<float> a; {take};
      DataCopy(a, Global<float>(x)[i], 8); in.EnQue(a); {dequeue};
      Abs(c[i], a, 8); in.FreeTensor(a);
    }}
    Out(z, c);"""


COPIES = {
    "a queue of depth 0": tiles("TQue<TPosition::VECIN, 0>", "in.AllocTensor(a)", "in.DeQue(a)"),
    "a queue of depth 1": tiles(
        "TQue<TPosition::VECIN, 1>", "a = in.AllocTensor<float>()", "a = in.DeQue<float>()"
    ),
    "a queue of handles": tiles(
        "TQue<TPosition::VECIN, 1>",
        "a = in.AllocTensor<float>()",
        "in.EnQue(in.DeQue()); in.DeQue()",
    ),
    "Reset ends the atomic mode": "SetAtomicAdd<float>(); pipe.Reset();" + COPY + COPY,
    "a new TPipe ends it": "SetAtomicAdd<float>(); pipe.Destroy(); TPipe next;" + COPY + COPY,
    "InitSocState ends it": "SetAtomicAdd<float>(); InitSocState();" + COPY + COPY,
    "Reset restores the mask": """SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(3);
        pipe.Reset(); auto a = In<float>(x, 256), c = Local<float>(256);
        Abs<float, false>(c, a, MASK_PLACEHOLDER, 4, {1, 1, 8, 8}); Out(z, c);""",
    "V_V is a barrier and no flag": "SetFlag<HardEvent::V_V>(0); SetFlag<HardEvent::V_V>(0);"
    + COPY,
    "a pool's queue is used again after Reset": """TBufPool<TPosition::VECCALC> pool;
        TQue<TPosition::VECIN, 1> in; pipe.InitBufPool(pool, 32); pool.InitBuffer(in, 1, 32);
        for (int i = 0; i < 20; ++i) {
          auto a = in.AllocTensor<float>(); in.FreeTensor(a); pool.Reset();
        }"""
    + COPY,
}
COPY_KEYS = {name: SUITE.add(body) for name, body in COPIES.items()}


@pytest.mark.parametrize("name", COPIES)
def test_kernel_copies_its_input(run, name):
    result, z = launch(run, COPY_KEYS[name])
    assert result.findings == ()
    np.testing.assert_array_equal(z, X)


FIGURES = SUITE.add(
    QUEUES
    + """int32_t seen[8] = {}; auto b = in.AllocTensor<float>();
    in.EnQue(a); in.EnQue(b); seen[0] = pipe.FetchEventID(HardEvent::MTE2_V);
    a = in.DeQue<float>(); seen[1] = pipe.FetchEventID(HardEvent::MTE2_V);
    in.FreeTensor(a); seen[2] = pipe.AllocEventID<HardEvent::V_MTE2>();
    b = in.DeQue<float>(); in.FreeTensor(b); seen[3] = pipe.FetchEventID<HardEvent::V_MTE2>();
    in.FreeAllEvent(); seen[4] = pipe.FetchEventID<HardEvent::V_MTE2>();
    LocalTensor<uint8_t> rest; PopStackBuffer<uint8_t, TPosition::LCM>(rest);
    seen[5] = TOTAL_UB_SIZE - rest.GetSize();
    auto result = Local<int32_t>(8); for (int i = 0; i < 8; ++i) result.SetValue(i, seen[i]);
    Out(z, result);"""
)


def test_event_ids_and_the_rest_of_the_buffer_are_the_vendor_s(run):
    z = np.zeros(8, np.float32)
    assert run(FIGURES, X, X.copy(), z).findings == ()
    assert z.view(np.int32).tolist() == [2, 0, 1, 3, 0, 5 * 256 + 128, 0, 0]


def test_kernel_with_no_pipe_must_reset_the_modes(tmp_path, cache_folder):
    text = """#include "kernel_operator.h"
    extern "C" __global__ __aicore__ void test(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR, GM_ADDR) {
      if (TILING_KEY_IS(1)) AscendC::InitSocState();
      AscendC::LocalTensor<float> a(AscendC::TPosition::VECIN, 0, 3);
      AscendC::Duplicate(a, 0.0f, 8);
    }"""
    kernel, arrays = build(tmp_path, cache_folder, text), ([X, X.copy()], [X[:0].copy()])
    assert [(f.code, f.line) for f in kernel.run(*arrays).findings] == [("leftover-state", 4)]
    assert kernel.run(*arrays, tiling_key=1).findings == ()
