"""An access through a raw pointer or a reference gets the checks of GetValue and SetValue.

Each broken kernel has the faulty line marked. If `repaired`, it must be quiet and give z = x.
"""

import numpy as np
import pytest

from opbuild.sim.kernel import Unsupported
from tests.sim.ascendc.kernels import FRAME, Suite, build, run_both_ways

X = np.arange(1, 257, dtype=np.float32)
WORKSPACE = [(16 << 20) + 1024]
# `repaired` comes from y, so that the broken kernels also run on several cores at once.
SETUP = """const bool repaired = Global<float>(y).GetValue(0) > 0;
auto *X = (__gm__ float *)x, *Z = (__gm__ float *)z, *W = (__gm__ float *)workspace;
auto a = In<float>(x, 256), b = Local<float>(256);
auto *A = (__ubuf__ float *)a.GetPhyAddr(), *B = (__ubuf__ float *)b.GetPhyAddr();
"""
EACH = "for (int i = 0; i < 256; ++i)"
FLUSH = "DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(Global<float>(z));"
# One pointer with no address space makes the simulator watch every line of a kernel.
SUITE, WATCHED_EVERYWHERE = Suite(cores=3), Suite(cores=3)
FAULTS = []


def fault(name, code, words, body, suite=SUITE):
    FAULTS.append(pytest.param(suite, suite.add(SETUP + body), code, words, id=name))


@pytest.fixture(scope="module")
def launch(tmp_path_factory, cache_folder):
    def launch(suite, key, repaired):
        run, z = suite.runner(tmp_path_factory.mktemp("kernel"), cache_folder), np.zeros_like(X)
        return run(key, X, X * repaired, z, workspace_bytes=WORKSPACE), z

    return launch


# Bounds

for name, words, statement in (
    ("a write past an output", "writes bytes 1056 to 1059 of z", "Z[264] = 0"),
    ("a read before an input", "reads bytes -4 to -1 of x", "Z[0] = X[-1]"),
    ("a read far from an input", "reads bytes 4194304 to 4194307 of x", "Z[0] = X[1 << 20]"),
    ("a write past the workspace", "of the workspace", "W[1000] = 0"),
    ("a read past the tiling data", "of the tiling data", "Z[0] = ((__gm__ int *)tiling)[999]"),
    ("a null pointer", "null address", "X = nullptr, Z[0] = X[3]"),
    ("an index into the next buffer", "writes bytes 1028 to 1031 of", "A[257] = 0"),
    ("an index into the buffer before", "reads bytes -4 to -1 of", "++B, Z[0] = B[-2]"),
    ("an index before UB", "reads bytes -4000 to -3997 of", "Z[0] = A[-1000]"),
    ("a pointer that walks on", "writes bytes 1024 to 1027 of", "while (true) *B++ = 0"),
    ("a reference past its tensor", "refers to bytes 1024 to 1027 of", "a(256) = 0"),
    ("memset past a buffer", "writes bytes 1024 to 1027 of", "__builtin_memset(A, 0, 1028)"),
):
    fault(name, "out-of-bounds", words, f"if (!repaired) {statement};  // <-\n{EACH} Z[i] = X[i];")
fault(
    "a tensor with no buffer",
    "bad-argument",
    "a LocalTensor has no buffer",
    "LocalTensor<float> none; (repaired ? a : none).GetPhyAddr();  // <-\nOut(z, a);",
)
fault(
    "a write to an input",
    "input-modified",
    "first at element 3",
    "if (!repaired) X[3] = 0;  // <-\nOut(z, a);",
)

# Garbage

for name, statement in (
    ("a read of unwritten UB", "Z[i] = B[i]"),
    ("an update of unwritten UB", "B[i] += 0.0f, Z[i] = B[i]"),
    ("an update through a reference", "b(i) += 0.0f, Z[i] = b(i)"),
    ("garbage in a copied struct", "{ auto one = *(__ubuf__ Box *)(B + i); Z[i] = one.value; }"),
    ("garbage that a call gets by reference", "Z[i] = ToFloat(B[i])"),
):
    fault(
        name,
        "uninitialized",
        "the output changes",
        f"""struct Box {{ float value; }};
        for (int i = 0; i < 255 + repaired; ++i) B[i] = X[i];
        {EACH} {statement};  // <-""",
        WATCHED_EVERYWHERE if "struct" in name else SUITE,
    )
fault(
    "a sum into an output that was not cleared",
    "uninitialized",
    "of z",
    f"if (repaired) {EACH} Z[i] = 0;\n{EACH} Z[i] += X[i];  // <-",
)
fault(
    "taking an address writes nothing",
    "uninitialized",
    "garbage",
    "for (int i = 0; i < 255 + repaired; ++i) B[i] = X[i];\nSync<HardEvent::S_V>();\n"
    "Adds(a, b, 0.0f, 256);  // <-\nOut(z, a);",
)
fault(
    "a pointer that has lost its address space",
    "out-of-bounds",
    "writes bytes 1056 to 1059 of z",
    f"""struct {{ float *to; }} held = {{(float *)(uint64_t)z}};
    {EACH} held.to[i] = X[i];
    if (!repaired) held.to[264] = 0;  // <-""",
    WATCHED_EVERYWHERE,
)

# Pipes. The compiler inserts flags for GetValue, SetValue and operator(), and for no pointer.

fault(
    "a read of what V has yet to write",
    "missing-sync",
    "does not see raw pointers, so use GetValue and SetValue, or set and await HardEvent::V_S",
    f"Adds(b, a, 0.0f, 256); if (repaired) Sync<HardEvent::V_S>();\n{EACH} Z[i] = B[i];  // <-",
)
fault(
    "a read of what MTE2 has yet to write",
    "missing-sync",
    "HardEvent::MTE2_S",
    f"""DataCopy(b, Global<float>(x), 256);
    {EACH} Z[i] = repaired ? b(i) : ((__ubuf__ float *)b.GetPhyAddr())[i];  // <-""",
)
fault(
    "a copy of what a pointer has just written",
    "missing-sync",
    "HardEvent::S_MTE3",
    f"""{EACH} B[i] = A[i];
    if (repaired) Sync<HardEvent::S_MTE3>();
    DataCopy(Global<float>(z), b, 256);  // <-""",
)
fault(
    "a read of global memory that MTE3 has yet to write",
    "missing-sync",
    "HardEvent::MTE3_S",
    """Out(z, a); if (repaired) Sync<HardEvent::MTE3_S>();
    float first = Z[0];  // <-""",
)
fault(
    "a pointer that outlives FreeTensor",
    "use-after-free",
    "after FreeTensor",
    """TQue<TPosition::VECIN, 1> queue; pipe.InitBuffer(queue, 1, 32);
    auto c = queue.AllocTensor<float>(); auto *C = (__ubuf__ float *)c.GetPhyAddr();
    C[0] = 1;
    if (!repaired) queue.FreeTensor(c);
    C[1] = 2;  // <-
    Out(z, a);""",
)
fault(
    "a copy of a write that is still in the data cache",
    "stale-cache",
    "can still be in the data cache",
    f"""{EACH} Z[i] = X[i];
    if (repaired) {FLUSH}
    PipeBarrier<PIPE_ALL>();
    DataCopy(b, Global<float>(z), 256);  // <-""",
)


@pytest.mark.parametrize(("suite", "key", "code", "words"), FAULTS)
def test_broken_kernel_is_reported_at_its_line(launch, suite, key, code, words):
    result, _ = launch(suite, key, repaired=False)
    first = next(finding for finding in result.findings if finding.severity != "note")
    assert (first.code, first.line) == (code, suite.line(key)), result.findings
    assert words in first.message


@pytest.mark.parametrize(("suite", "key", "code", "words"), FAULTS)
def test_repaired_kernel_is_quiet(launch, suite, key, code, words):
    result, z = launch(suite, key, repaired=True)
    assert [finding for finding in result.findings if finding.severity != "note"] == []
    np.testing.assert_array_equal(z, X)


RIGHT = {
    "backwards": "auto *end = A + 256; for (int i = 1; i <= 256; ++i) Z[256 - i] = end[-i];",
    "pointers that walk": "for (auto *end = A + 256; A != end;) *Z++ = *A++;",
    "bytes": "for (int i = 0; i < 1024; ++i) z[i] = ((__ubuf__ uint8_t *)A)[i];",
    "halves": f"auto *H = (__ubuf__ half *)B; {EACH} H[i] = X[i]; {EACH} Z[i] = H[i];",
    "members of structs": """struct Pair { float first, rest[1]; };
        for (int i = 0; i < 128; ++i) {
          ((__gm__ Pair *)z)[i].first = ((__ubuf__ Pair *)A)[i].first;
          ((__gm__ Pair *)z)[i].rest[0] = ((__gm__ Pair *)x)[i].rest[0];
        }""",
    "a copy between overlapping bytes": """__builtin_memcpy(B, X + 1, 1020);
        __builtin_memmove(B + 1, B, 1020), B[0] = X[0], __builtin_memcpy(Z, B, 1024);""",
    "references need no flags": f"""Adds(b, a, 1.0f, 256);
        {EACH} {{ auto &each = b(i); each -= 1; }}
        DataCopy(Global<float>(z), b, 256);""",
    "pointers beside GetValue": f"{EACH} b.SetValue(i, A[i]), Z[i] = B[i] + a.GetValue(i) - A[i];",
    "other bytes than a pipe's": f"""Duplicate(b, 0.0f, 8); {EACH} B[8] = A[i], Z[i] = B[8];""",
    "buffers that share bytes": f"""LocalTensor<float> part(TPosition::VECCALC, 0, 8);
        Z[0] = *(__ubuf__ float *)part.GetPhyAddr(); {EACH} Z[i] = A[i];""",
}
ANY_C_PLUS_PLUS = {
    "whole structs": """struct Tile { float values[128]; };
        struct Copier { __aicore__ static void Put(__gm__ float *to, Tile tile) {
          for (int i = 0; i < 128; ++i) to[i] = tile.values[i];
        } };
        Copier::Put(Z, *(__gm__ Tile *)x);
        ((__gm__ Tile *)z)[1] = ((__gm__ Tile *)x)[1];""",
    "bfloat16": f"auto *H = (__ubuf__ bfloat16_t *)B; {EACH} H[i] = ToBfloat16(X[i]), Z[i] = H[i];",
}
RIGHT_KERNELS = [
    pytest.param(suite, suite.add(SETUP + body), id=name)
    for suite, bodies in ((SUITE, RIGHT), (WATCHED_EVERYWHERE, RIGHT | ANY_C_PLUS_PLUS))
    for name, body in bodies.items()
]


@pytest.mark.parametrize(("suite", "key"), RIGHT_KERNELS)
def test_right_kernel_is_quiet(launch, suite, key):
    result, z = launch(suite, key, repaired=True)
    assert result.findings == ()
    np.testing.assert_array_equal(z, X)


def test_debugging_code_may_copy_with_the_c_library(tmp_path, cache_folder):
    text = f"""{FRAME}#ifdef ASCENDC_CPU_DEBUG
    extern void *memcpy(void *, const void *, size_t) noexcept asm("memcpy");
    memcpy(z, x, 1024);
    #endif
    }}"""
    kernel = build(tmp_path, cache_folder, text, macros="#define ASCENDC_CPU_DEBUG 1\n")
    z = np.zeros_like(X)
    assert kernel.run([X, X], [z], [np.zeros(1, np.int32)]).findings == ()
    np.testing.assert_array_equal(z, X)


def test_cores_that_write_the_same_bytes_of_a_line_undo_nothing(tmp_path, cache_folder):
    text = f"{FRAME}Global<float>(z).SetValue(0, 1); Global<float>(z).SetValue(2, 1); }}"
    kernel, z = build(tmp_path, cache_folder, text), np.zeros(3, np.float32)
    result = kernel.run([X, X], [z], [np.zeros(1, np.int32)], block_dim=2, prefilled=[0])
    assert not result.errors


GAP = SUITE.add(f"{SETUP}{EACH} if (i != 7) ((__gm__ uint32_t *)z)[i] = 0xA5A5A5A5;")


def test_only_the_element_that_no_pointer_wrote_is_unwritten(launch):
    (finding,) = launch(SUITE, GAP, repaired=True)[0].findings
    assert finding.message == "element 7 of output z is never written"


ATOMIC = WATCHED_EVERYWHERE.add("__atomic_fetch_add((__gm__ int *)z, 1, __ATOMIC_SEQ_CST);  // <-")


def test_atomic_operation_is_not_modelled(launch):
    with pytest.raises(Unsupported) as stop:
        launch(WATCHED_EVERYWHERE, ATOMIC, repaired=True)
    assert stop.value.finding.line == WATCHED_EVERYWHERE.line(ATOMIC)


SHARES = """#include "kernel_operator.h"
struct Tiling { int32_t count, step; };
class Share {
 public:
  __aicore__ Share(GM_ADDR z, int first) : to_((__gm__ float *)z + first) {}
  __aicore__ void Put(int index, float value) { to_[index] = value; }
 private:
  __gm__ float *to_;
};
extern "C" __global__ __aicore__ void test(GM_ADDR x, GM_ADDR, GM_ADDR z, GM_ADDR, GM_ADDR data) {
  const auto *tiling = (const __gm__ Tiling *)data;
  Share share(z, AscendC::GetBlockIdx() * tiling->step);
  for (int i = 0; i < tiling->count; ++i) share.Put(i, AscendC::GetBlockIdx());
}
"""


@pytest.mark.parametrize(
    ("count", "step", "words"), [(16, 16, None), (32, 16, "core"), (8, 8, "cache line")]
)
def test_cores_that_write_through_pointers_may_race(tmp_path, cache_folder, count, step, words):
    kernel, z = build(tmp_path, cache_folder, SHARES), np.zeros(count + step, np.float32)
    result = run_both_ways(kernel, X, X, z, [np.array([count, step], np.int32)], block_dim=2)
    assert {(f.code, f.line) for f in result.findings} == ({("race", 6)} if words else set())
    assert all(words in finding.message for finding in result.findings)
    assert result.work.last_writer(0, z.size - 1) is not None
