"""The members of tensors, the scalar calls, and the forms of queue calls that do not compile."""

import numpy as np
import pytest

from opbuild.sim.ascendc import Parameter
from opbuild.sim.kernel import KernelError
from tests.sim.ascendc.kernels import FRAME, Suite, build

SUITE = Suite()
X = np.arange(1, 257, dtype=np.float32)

# Each expression has the value that the vendor's header gives. `a` has 64 floats.
VALUES = {
    "a[16].GetSize()": 48,
    "a[16][-8].GetSize()": 56,
    "odd.ReinterpretCast<uint8_t>().GetSize()": 8,
    "moved.GetSize()": 128,
    "moved.GetPhyAddr() - a.GetPhyAddr()": 64,
    "(GetScalarBitcodeValue<float, uint32_t>(1.0f))": 0x3F800000,
    "-1 / ONE_BLK_FLOAT_NUM": 0x1FFFFFFF,
    "(ScalarCast<float, int32_t, RoundMode::CAST_ROUND>(-2.5f))": -3,
    "(ScalarCast<float, int32_t, RoundMode::CAST_RINT>(-2.5f))": -2,
    "GetScalarBitcodeValue(ScalarCast<float, half, RoundMode::CAST_ODD>(2048.5f))": 0x6801,
    "ScalarGetSFFValue<1>(0x1000000000000100)": 8,
    "ScalarGetSFFValue<1>(0)": -1,
    "ScalarCountLeadingZero(0x0100000000000020)": 7,
    "CountBitsCntSameAsSignBit(0x0100000000000020)": 6,
    "GetSFFValue<0>(7)": 3,
    "GetBitCount<1>(0x1101)": 3,
    "CountLeadingZero(1)": 63,
    "(Cast<float, int32_t, RoundMode::CAST_CEIL>(2.25f))": 3,
    "Cast(Cast(259.0f))": 260,
}
ALL_VALUES = SUITE.add(
    """auto a = Local<float>(64), odd = a; odd.SetBufferLen(11);
    LocalTensor<half> moved; moved.SetAddrWithOffset(a, 16);
    auto seen = Local<int32_t>(24); Duplicate(seen, 0, 24);
    """
    + "".join(f"seen.SetValue({i}, int32_t({text}));\n" for i, text in enumerate(VALUES))
    + "Out(z, seen);"
)


def test_values_are_those_of_the_vendor_s_headers(run):
    z = np.zeros(24, np.float32)
    assert run(ALL_VALUES, X, X.copy(), z).findings == ()
    assert dict(zip(VALUES, z.view(np.int32).tolist(), strict=False)) == VALUES


REFUSED = {
    "ScalarCast<float, half, RoundMode::CAST_RINT>(1.0f);": "no CAST_RINT to float16",
    "ScalarCast<float, int32_t, RoundMode::CAST_TRUNC>(1.0f);": "no CAST_TRUNC to int32",
    "PipeBarrier<PIPE_S>();": "a hardware error",
}
REFUSED_KEYS = {call: SUITE.add(f"{call}  // <-") for call in REFUSED}


@pytest.mark.parametrize("call", REFUSED)
def test_call_that_the_chip_cannot_make(run, call):
    key = REFUSED_KEYS[call]
    [error] = run(key, X, X.copy(), X[:0].copy()).errors
    assert (error.code, error.line) == ("bad-argument", SUITE.line(key))
    assert REFUSED[call] in error.message


def test_ascend310b_keeps_vector_calls_in_order_and_has_no_scalar_cast(tmp_path, cache_folder):
    body = """auto a = In<float>(x, 256); Abs(a, a, 256); Abs(a, a, 256); Out(z, a);
    if (repaired) ScalarCast<float, int32_t, RoundMode::CAST_RINT>(1.0f); }"""
    kernel = build(tmp_path, cache_folder, FRAME + body, soc="ascend310b", auto_sync=False)
    for casts in (0, 1):
        result = kernel.run([X, X.copy()], [0 * X], [np.int32(casts)])
        assert [finding.code for finding in result.findings] == ["unsupported-on-soc"] * casts


def test_descriptions_of_a_list_keep_their_shapes_in_the_author_s_array(tmp_path, cache_folder):
    body = """ListTensorDesc list((__gm__ void *)x); TensorDesc<float> first, second;
    uint64_t shape[8]; first.SetShapeAddr(shape); if (repaired) second.SetShapeAddr(shape);
    list.GetDesc(first, 0); const int32_t size = first.GetDataObj().GetSize();
    list.GetDesc(second, 1);
    Global<int32_t>(z).SetValue(0, size); Global<int32_t>(z).SetValue(1, first.GetShape(0)); }"""
    inputs = (Parameter("x", "float32", count=2), Parameter("y", "float32"))
    kernel = build(tmp_path, cache_folder, FRAME + body, inputs=inputs)
    arrays, z = [X[:3].copy(), X[:5].copy(), X], np.zeros(2, np.float32)
    assert kernel.run(arrays, [z], [np.int32(1)]).findings == ()
    assert z.view(np.int32).tolist() == [12, 5]
    [error] = kernel.run(arrays, [z], [np.int32(0)]).errors
    assert "call SetShapeAddr first" in error.message


@pytest.mark.parametrize(
    "statement",
    [
        "TQue<TPosition::VECIN, 0> queue; queue.AllocTensor<float>();",
        "TQue<TPosition::VECIN, 1> queue; LocalTensor<float> a; queue.DeQue(a);",
        "TQue<TPosition::VECIN, 1> queue; queue.FreeTensor(queue.DeQue<float>());",
        "const auto fixed = Global<float>(z); fixed.SetValue(0, 1.0f);",
    ],
)
def test_form_that_the_vendor_s_headers_refuse(tmp_path, cache_folder, statement):
    with pytest.raises(KernelError) as raised:
        build(tmp_path, cache_folder, f"{FRAME}{statement}\n}}")
    [finding] = raised.value.findings
    assert (finding.code, finding.line) == ("compile-error", FRAME.count("\n") + 1)
