"""Each family of calls, against the formula that the vendor's documentation gives."""

import math

import numpy as np
import pytest
from ml_dtypes import bfloat16

from tests.sim.ascendc.kernels import Suite

SUITE = Suite(cores=3)
CASES = []
N = 256
RANDOM = np.random.default_rng(5)
X, Y = (RANDOM.uniform(0.5, 4, N).astype(np.float32) for _ in range(2))
LOADED = "auto a = In<float>(x, 256), b = In<float>(y, 256), c = Local<float>(256);\n"
PAD = "PipeBarrier<PIPE_ALL>(); DataCopyPad(c, Global<float>(x), {1, 12, 0, 0, 0}, "
LANES = np.arange(N) % 64


def case(name, body, expected, x=X, y=Y, **launch):
    CASES.append(pytest.param(SUITE.add(body), np.asarray(expected), x, y, launch, id=name))


def vector(name, body, expected):
    """`body` fills c, which starts as zeros, from a and b."""
    full = np.zeros(N, np.float32)
    full[: np.size(expected)] = np.ravel(expected)
    case(name, f"{LOADED}Duplicate(c, 0.0f, 256);\n{body}\nOut(z, c);", full)


for call, function in {
    "Add": np.add,
    "Sub": np.subtract,
    "Div": np.divide,
    "Min": np.minimum,
}.items():
    vector(call, f"{call}(c, a, b, 201);", function(X, Y)[:201])
for call, function in {"Exp": np.exp, "Ln": np.log, "Sqrt": np.sqrt}.items():
    vector(call, f"{call}(c, a, 256);", function(X))
for call, function in {"Sin": np.sin, "Trunc": np.trunc, "Erf": np.vectorize(math.erf)}.items():
    vector(call, f"{call}(c, a);", function(X))
vector("library scratch", "Tanh(c, a, Local<uint8_t>(512), 9);", np.tanh(X[:9]))
vector("power", "Power(c, a, b, 8); Power(c[8], 2.0f, a, 8);", [X[:8] ** Y[:8], 2 ** X[:8]])
vector("no elements", "Add(c, a, b, 0); DataCopy(c, Global<float>(x), 0);", [])
vector("operators", "c = a * b;", X * Y)
vector("scalar", "Muls(c, a, 3.0f, 256); Axpy(c, b, -1.0f, 256);", 3 * X - Y)
vector("fused", "Adds(c, a, 1.0f, 256); FusedMulAdd(c, a, b, 256);", X * (X + 1) + Y)
vector("lanes", "Add(c, a, b, 5, 4, {1, 1, 1, 8, 8, 8});", (X + Y) * (LANES < 5))
vector(
    "bits", "uint64_t m[2] = {0x9, 0}; Abs(c, a, m, 4, {1, 1, 8, 8});", X * np.isin(LANES, [0, 3])
)
vector("strides", "Mul(c, a, b, 64, 4, {1, 1, 0, 8, 8, 0});", X * np.tile(Y[:8], 32))
vector(
    "counter mode",
    """SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(0, 130);
    Add<float, false>(c, a, b, MASK_PLACEHOLDER, 1, {}); SetMaskNorm(); ResetMask();""",
    (X + Y)[:130],
)
vector(
    "the mask register outlives a call",
    "Abs(c, a, 3, 1, {}); Abs<float, false>(c[64], a[64], MASK_PLACEHOLDER, 1, {});",
    (X * (LANES < 3))[:128],
)
vector("rounding", "Cast(c, a, RoundMode::CAST_CEIL, 256);", np.ceil(X))
vector(
    "compare and select",
    """auto bits = Local<uint8_t>(32); Compare(bits, a, b, CMPMODE::LT, 256);
    Select(c, bits, a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, 200);""",
    np.minimum(X, Y)[:200],
)
vector(
    "compare with a scalar",
    """auto bits = Local<uint8_t>(32); CompareScalar(bits, a, 2.0f, CMPMODE::GE, 256);
    Select(c, bits, a, -1.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 256);""",
    np.where(X >= 2, X, -1),
)
vector(
    "ReduceSum", "ReduceSum(c, a, b, 201); c.SetValue(1, GetAccVal<float>());", [X[:201].sum()] * 2
)
vector(
    "ReduceMax with its index",
    "ReduceMax(c, a, b, 256, true); c.SetValue(1, c.ReinterpretCast<int32_t>().GetValue(1));",
    [X.max(), X.argmax()],
)
vector(
    "the compare mask",
    """Compare(a, b, CMPMODE::GT, 64, {}); Select<float, SELMODE::VSEL_CMPMASK_SPR>(c, a, b, 1, {});
    auto bits = Local<uint8_t>(32); bits = a < b; SetCmpMask(b); Select(c[64], bits, a, 1, {});""",
    [np.maximum(X, Y)[:64], np.where(X < Y, X, Y[0])[:64]],
)
vector("library Exp", "Exp<float, 15>(c, a, 8);", np.exp(X[:8]))
vector("WholeReduceSum", "WholeReduceSum(c, a, 64, 4, 1, 1, 8);", X.reshape(4, -1).sum(1))
vector("BlockReduceMax", "BlockReduceMax(c, a, 4, 64, 1, 1, 8);", X.reshape(-1, 8).max(1))
vector("PairReduceSum", "PairReduceSum(c, a, 4, 64, 1, 1, 8);", X.reshape(-1, 2).sum(1))
vector("Brcb", "Brcb(c, a, 4, {1, 8});", X[:32].repeat(8))
vector("Copy", "Copy(c, a, 64, 2, {1, 1, 8, 16});", [X[:64], X[128:192]])
vector("CreateVecIndex", "CreateVecIndex(c, 3.0f, 100);", 3 + np.arange(100))
vector("ArithProgression", "ArithProgression(c, 1.0f, 0.5f, 96);", 1 + np.arange(96) / 2)
vector(
    "Gather",
    """auto at = Local<int32_t>(256); ArithProgression(at, 0, 8, 100);
    Gather(c, a, at.ReinterpretCast<uint32_t>(), 4, 100);""",
    X[1:200:2],
)
vector(
    "GatherMask",
    "uint64_t n; GatherMask(c, a, 2, false, 0, {1, 4, 8, 8}, n); c.SetValue(128, n);",
    [*X[1::2], 128],
)
vector(
    "Broadcast",
    "uint32_t to[] = {3, 16}, from[] = {3, 1}; BroadCast<float, 2, 1>(c, a, to, from);",
    X[:3].repeat(16),
)
ROWS = X.reshape(8, 32)[:, :30]
vector("Sum", "Sum(c, a, {8, 32, 30});", ROWS.sum(1))
vector("Mean", "Mean(c, a, {8, 32, 30});", ROWS.mean(1))
vector(
    "reduction by pattern",
    "uint32_t shape[] = {8, 30}; ReduceMax<float, Pattern::Reduce::RA>(c, a, shape, true);",
    ROWS.max(0),
)
vector(
    "SoftMax",
    "SoftMax(c, a, SoftMaxTiling(), {8, 32, 8, 30});",
    np.exp(X.reshape(8, 32)) / np.exp(ROWS).sum(1, keepdims=True),
)
vector(
    "SelectWithBytesMask",
    """auto flags = Local<uint8_t>(32); for (int i = 0; i < 32; ++i) flags.SetValue(i, i % 3);
    a.SetSize(32); SelectWithBytesMask(c, a, 9.0f, flags, Local<uint8_t>(1024), {1, 32, 32});""",
    np.where(np.arange(32) % 3, 9, X[:32]),
)
vector(
    "Sort",
    """auto index = Local<int32_t>(64); CreateVecIndex(index, 0, 64);
    auto pairs = Local<float>(GetSortLen<float>(64)); LocalTensor<float> packed;
    auto order = index.ReinterpretCast<uint32_t>();
    Concat(packed, a, b, 4); Sort<float, true>(pairs, packed, order, b, 2);
    Extract(c, order, pairs, 2); Cast(c[64], index, RoundMode::CAST_NONE, 64);""",
    [-np.sort(-X[:64]), np.argsort(-X[:64])],
)
vector(
    "MrgSort",
    """auto index = Local<uint32_t>(64); Duplicate(index, 0u, 64);
    auto runs = Local<float>(128); Sort32(runs, a, index, 2);
    uint16_t lengths[] = {32, 32, 0, 0};
    MrgSort(b, MrgSortSrcList<float>(runs, runs[64], runs, runs), {lengths, false, 3, 1});
    Extract(c, index, b, 2);""",
    -np.sort(-X[:64]),
)
vector(
    "a merge that stops at the end of a run",
    """auto index = Local<uint32_t>(64); Duplicate(index, 0u, 64); CreateVecIndex(a, 0.0f, 64);
    auto runs = Local<float>(128); Sort32(runs, a, index, 2);
    uint16_t lengths[] = {32, 9, 0, 0}; uint32_t taken[4];
    MrgSort<float, true>(b, {runs, runs[64], runs, runs}, lengths, taken, 3, 1);
    uint16_t counts[4]; GetMrgSortResult(counts[0], counts[1], counts[2], counts[3]);
    c.SetValue(0, taken[0]); c.SetValue(1, taken[1]); c.SetValue(2, counts[1]);""",
    [0, 9, 9],
)
vector(
    "Transpose of channels",
    "Transpose(c, a, Local<uint8_t>(3072), {2, 4, 2, 16, TransposeType::TRANSPOSE_NCHW2NHWC});",
    X.reshape(2, 4, 32).swapaxes(1, 2),
)
vector(
    "TransDataTo5HD by address",
    """uint64_t to[16], from[16];
    for (int i = 0; i < 16; ++i) to[i] = (uint64_t)c[8 * i].GetPhyAddr();
    for (int i = 0; i < 16; ++i) from[i] = (uint64_t)a[8 * i].GetPhyAddr();
    TransDataTo5HD<float>(to, from, {false, false, 1, 0, 0});""",
    X[:128].reshape(16, 8).T,
)
vector(
    "bursts",
    "PipeBarrier<PIPE_ALL>(); DataCopy(c, Global<float>(x), {2, 1, 3, 0});",
    [X[:8], X[32:40]],
)
vector(
    "padding",
    PAD + "{true, 1, 2, 7.0f});",
    [7, *X[:3], 7, 7, 7, 7],
)
vector(
    "no padding repeats the first element",
    PAD + "{true, 0, 0, 7.0f});",
    [*X[:3], *[X[0]] * 5],
)
vector(
    "slices",
    """SliceInfo from[] = {{8, 31, 8, 1, 32}, {1, 3, 1, 1, 8}};
    SliceInfo to[] = {{0, 15, 0, 1, 16}, {0, 1, 0, 1, 2}};
    PipeBarrier<PIPE_ALL>(); DataCopy(c, Global<float>(x), to, from, 2);""",
    X.reshape(8, 4, 8)[1:4:2, 1::2],
)
vector(
    "scalars",
    """c(0) = a(1) + sqrt(b.GetValue(2));
    c.SetValue(1, ScalarCast<float, int32_t, RoundMode::CAST_FLOOR>(-2.5f));
    c.SetValue(2, ScalarGetCountOfValue<1>(0xF1)); c.SetValue(3, abs(min(-3, 2)));""",
    [X[1] + np.sqrt(Y[2]), -3, 5, 3],
)
vector(
    "pools share memory",
    """TBufPool<TPosition::VECCALC> first, second; TBuf<> one, two;
    pipe.InitBufPool(first, 1024); pipe.InitBufPool(second, 1024, first);
    first.InitBuffer(one, 1024); second.InitBuffer(two, 1024);
    Abs(one.Get<float>(), a, 256); Abs(c, two.Get<float>(), 256);""",
    X,
)

case(
    "a queue of depth 0",
    """TQueBind<TPosition::VECIN, TPosition::VECOUT, 0> queue; pipe.InitBuffer(queue, 2, 512);
    LocalTensor<float> halves[2];
    for (int i : {0, 1}) {
      queue.AllocTensor(halves[i]); DataCopy(halves[i], Global<float>(x)[128 * i], 128);
      queue.EnQue(halves[i]);
    }
    for (int i : {1, 0}) {
      queue.DeQue(halves[i]); DataCopy(Global<float>(z)[128 * i], halves[i], 128);
    }""",
    X,
)

HALVES = X.astype(np.float16)
TENTHS = HALVES * np.float16(0.1)
case(
    "half rounds after each step",
    """auto a = In<half>(x, 256); Muls(a, a, (half)0.1f, 256);
    half sum = float(a.GetValue(0)) + float(a.GetValue(1));
    a.SetValue(0, float(sum) * float(a.GetValue(2))); Out(z, a);""",
    np.array([(TENTHS[0] + TENTHS[1]) * TENTHS[2], *TENTHS[1:]]),
    x=HALVES,
)
case(
    "Transpose",
    "auto a = In<half>(x, 256); Transpose(a, a); Out(z, a);",
    HALVES.reshape(16, 16).T,
    x=HALVES,
)
case(
    "bfloat16",
    """auto c = Local<bfloat16_t>(256); Cast(c, In<float>(x, 256), RoundMode::CAST_RINT, 256);
    c.SetValue(0, ToBfloat16(ToFloat(c.GetValue(1)) / 3)); Out(z, c);""",
    np.array([np.float32(X[1].astype(bfloat16)) / 3, *X[1:]], np.float32).astype(bfloat16),
)
INTEGERS = np.arange(-128, 128, dtype=np.int16) * 37
case(
    "logic",
    """auto a = In<int16_t>(x, 256), c = Local<int16_t>(256); ShiftRight(c, a, (int16_t)2, 256);
    Not(a, a, 256); And(c, c, a, 256); Out(z, c);""",
    INTEGERS >> 2 & ~INTEGERS,
    x=INTEGERS,
)
case(
    "atomics and SyncAll",
    """if (GetBlockIdx() == 2) InitOutput(Global<float>(z), 256, 1.0f);
    SyncAll(); auto a = In<float>(x, 256);
    SetAtomicAdd<float>(); Out(z, a); SetAtomicNone();""",
    1 + 3 * X,
    block_dim=3,
)
case(
    "a workspace carries data between cores",
    """const int start = 512 * GetBlockIdx();
    Out(GetUserWorkspace(workspace) + start, In<float>(x + start, 128));
    SyncAll(); if (GetBlockIdx() == 0) Out(z, In<float>(workspace, 256));""",
    X,
    block_dim=2,
    workspace_bytes=[(16 << 20) + 1024],
)
case(
    "raw pointers",
    "for (int i = 0; i < 256; ++i) ((__gm__ float *)z)[i] = ((__gm__ float *)x)[i] * 2;",
    2 * X,
)


@pytest.mark.parametrize(("key", "expected", "x", "y", "launch"), CASES)
def test_call(run, key, expected, x, y, launch):
    z = np.zeros(expected.shape, expected.dtype)
    result = run(key, x, y, z, **launch)
    assert [finding for finding in result.findings if finding.severity != "note"] == []
    if expected.itemsize < 4:
        np.testing.assert_array_equal(z, expected)
    else:
        np.testing.assert_allclose(z, expected, rtol=2e-6, atol=1e-6)


PRINTS = SUITE.add("""
    auto c = Local<float>(8); c.SetValue(0, 1.5f); DumpTensor(c, 7, 2, ShapeInfo());
    printf("%d of %s, %5.2f%% %x\\n", GetBlockNum() << 40, "cores", (half)0.5f, 255u);
    Out(z, In<float>(x, 256));""")


def test_printing_goes_by_the_type_of_each_argument(run):
    printed = run(PRINTS, X, Y, np.zeros(N, np.float32)).printed
    assert printed == f"DumpTensor 7, float32, core 0: [1.5, ?]\n{1 << 40} of cores,  0.50% ff\n"
