"""Forms that the vendor's own operators use, and teaching examples do not."""

import numpy as np
import pytest

from opbuild.sim.ascendc import Parameter
from tests.sim.ascendc.expectations import RAMP, Expectations
from tests.sim.ascendc.kernels import FRAME, build

EXPECTED = Expectations()
gives, finds = EXPECTED.gives, EXPECTED.finds
TABLE = "static const __gm__ float table[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};\n"
NIBBLES = np.tile(np.arange(-8, 8), 4)
PACKED = ((NIBBLES[::2] & 15) | (NIBBLES[1::2] & 15) << 4).astype(np.uint8)

gives("a table in GM", f"{TABLE}Out(z, In<float>((GM_ADDR)(table + 2), 8));", RAMP[3:11])
gives(
    "an element of a table in GM",
    f"""{TABLE}auto a = Local<float>(8);
    Duplicate(a, Global<float>((GM_ADDR)table).GetValue(4), 8); Out(z, a);""",
    np.full(8, 5, np.float32),
)
finds(
    "a variable in GM",
    """static __gm__ float changing[8] = {1};
    DataCopy(Local<float>(8), Global<float>((GM_ADDR)changing), 8);""",
    "unsupported",
    "not const",
)
gives(
    "Cast to int4, the first element in the low bits",
    """auto c = Local<uint8_t>(32);
    Cast(c.ReinterpretCast<int4b_t>(), In<half>(x, 64), RoundMode::CAST_RINT, 64); Out(z, c);""",
    PACKED,
    x=np.resize(np.where(NIBBLES == 7, 100, NIBBLES + 0.25), 1024).astype(np.float16),
)
gives(
    "Cast from int4",
    """auto c = Local<half>(64);
    Cast(c, In<uint8_t>(x, 32).ReinterpretCast<int4b_t>(), RoundMode::CAST_NONE, 64); Out(z, c);""",
    NIBBLES.astype(np.float16),
    x=np.resize(PACKED, 1024),
)
finds(
    "Cast that widens the upper half in place",
    """auto a = In<float>(x, 256);
    Cast(a, a.ReinterpretCast<half>()[256], RoundMode::CAST_NONE, 256);""",
    "overlap",
    "widens in place",
    severity="warning",
)
gives(
    "Broadcast of the first row in place",
    """auto a = In<float>(x, 32); const uint32_t to[] = {4, 8}, from[] = {1, 8};
    Broadcast<float, 2, 0>(a, a, to, from); Out(z, a);""",
    np.tile(RAMP[:8], 4),
)
gives(
    "a copy by pointers",
    """auto a = Local<float>(8);
    DataCopyGM2UBImpl((__ubuf__ float *)a.GetPhyAddr(), (__gm__ float *)x + 8, {1, 1, 0, 0});
    Out(z, a);""",
    RAMP[8:16],
)
finds(
    "a tensor that is given an address by hand",
    "LocalTensor<float> a;\na.address_.bufferAddr = 64;",
    "unsupported",
    "address_",
)
finds(
    "a copy of nothing within UB",
    "DataCopy(Local<float>(8), In<float>(x, 8), 0);",
    "bad-argument",
    "length 0",
    severity="warning",
)
PAIRS = """auto sorted = In<float>(x, 32), c = Local<float>(32);
MrgSortSrcList<float> runs; runs.src1 = sorted; runs.src2 = sorted[16];
const uint16_t lengths[4] = {1, 1, 1, 1}; Duplicate(c, 0.0f, 32);
"""
gives(
    "a merge of two lists, with the others unassigned",
    f"{PAIRS}MrgSort(c, runs, MrgSort4Info(lengths, false, 3, 1)); Out(z, c);",
    np.pad(RAMP[[16, 17, 0, 1]], (0, 28)),
)
finds(
    "a merge of a list that is unassigned",
    f"{PAIRS}MrgSort(c, runs, MrgSort4Info(lengths, false, 7, 1));",
    "bad-argument",
    "never assigned",
)
finds(
    "a call that is only declared",
    "CrossCoreSetFlag<0, PIPE_MTE3>(1);",
    "unsupported",
    "CrossCoreSetFlag",
)


@pytest.mark.parametrize("expectation", EXPECTED.cases)
def test_form(expectation, tmp_path, cache_folder):
    EXPECTED.check(expectation, tmp_path, cache_folder)


def test_library_call_ends_with_a_barrier_and_does_not_start_with_one(tmp_path, cache_folder):
    body = """auto a = In<float>(x, 64), c = Local<float>(64); auto work = Local<uint8_t>(8192);
    Abs(a, a, 64);
    if (repaired) PipeBarrier<PIPE_V>();
    Power(c, a, a, work, 64); Power(c, a, a, work, 64); Abs(a, c, 64); Out(z, a); }"""
    kernel = build(tmp_path, cache_folder, FRAME + body, auto_sync=False)
    x = np.ones(64, np.float32)
    for repaired, codes in ((0, ["missing-sync"]), (1, [])):
        result = kernel.run([x, x.copy()], [0 * x], [np.int32(repaired)])
        assert [finding.code for finding in result.findings] == codes


def test_qualifiers_in_brackets_and_a_tiling_struct_that_is_declared_again(tmp_path, cache_folder):
    more = """Out(z, In<float>(x, 8)); }
    #define __aicore__ [aicore]
    #define BOTH __forceinline__ [host, aicore]
    BOTH int First(const int *values, int aicore) { return values[aicore]; }
    __attribute__((always_inline)) inline[aicore] void Wait() { PipeBarrier<PIPE_ALL>(); }
    namespace AscendC { namespace tiling { struct TCubeTiling; } }"""
    kernel, z = build(tmp_path, cache_folder, FRAME + more), np.zeros(8, np.float32)
    assert not kernel.run([RAMP, RAMP.copy()], [z], [np.int32(0)]).findings
    np.testing.assert_array_equal(z, RAMP[:8])


def test_vector_write_after_a_vector_read_is_only_a_warning(tmp_path, cache_folder):
    body = """auto a = In<float>(x, 64), c = Local<float>(64);
    Abs(c, a, 64); Duplicate(a, 1.0f, 64); Out(z, c); }"""
    kernel = build(tmp_path, cache_folder, FRAME + body, auto_sync=False)
    [finding] = kernel.run([RAMP, RAMP.copy()], [0 * RAMP[:64]], [np.int32(0)]).findings
    assert (finding.code, finding.severity) == ("missing-sync", "warning")


def test_dtype_macro_of_a_complex_tensor_has_its_size(tmp_path, cache_folder):
    body = "static_assert(sizeof(DTYPE_Z) == 8); Out(z, In<float>(x, 8)); }"
    kernel = build(tmp_path, cache_folder, FRAME + body, outputs=(Parameter("z", "complex64"),))
    z = np.zeros(4, np.complex64)
    assert not kernel.run([RAMP, RAMP.copy()], [z], [np.int32(0)]).findings
    assert z[1] == 2 + 3j


def test_more_blocks_than_a_launch_takes(tmp_path, cache_folder):
    kernel = build(tmp_path, cache_folder, FRAME + "}")
    result = kernel.run([RAMP, RAMP.copy()], [0 * RAMP], [np.int32(0)], block_dim=65536)
    assert "at most 65535" in result.errors[0].message
