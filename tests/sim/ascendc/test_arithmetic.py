"""Arithmetic and conversion: special values, and the dtypes and overlaps that each chip takes."""

import ml_dtypes
import numpy as np
import pytest

from opbuild.sim.kernel import KernelError
from tests.sim.ascendc.expectations import RAMP, Expectations
from tests.sim.ascendc.kernels import FRAME, build

EXPECTED = Expectations()
finds = EXPECTED.finds
DTYPES = {"half": "float16", "float": "float32", "bfloat16_t": ml_dtypes.bfloat16}
INF, NAN = np.inf, np.nan


def filled(values, c_type, count):
    return np.resize(np.array(values, DTYPES.get(c_type, c_type[:-2])), count)


def gives(call, c_type, z, x, y=0, *, to=None, old=0, count=64, **options):
    """Compares bits, so that the sign of a zero counts. `old` is in the destination before."""
    to = to or c_type
    body = f"""const int n = {count}; auto a = In<{c_type}>(x, n), b = In<{c_type}>(y, n);
    auto c = Local<{to}>(n);
    Duplicate(c.ReinterpretCast<int16_t>(), int16_t(0), n * sizeof({to}) / 2);
    {f"Duplicate(c, {to}({old}), n);" if old else ""} {call}; Out(z, c);"""
    z = filled(z, to, count)
    z = z if np.isnan(z.astype(float)).any() else z.view(f"u{z.itemsize}")
    x, y = filled(x, c_type, count), filled(y, c_type, count)
    EXPECTED.gives(f"{call} of {count} {c_type}", body, z, x, y, **options)


def lacks(soc, call, c_type, to=None):
    tensors = f"auto a = Local<{c_type}>(256); auto c = Local<{to or c_type}>(256);"
    finds(f"no {call} of {c_type}", f"{tensors} {call};", "unsupported-on-soc", soc=soc)


gives("Not(c, a, n)", "float", [-3.9999998, 1.9999999], [1, -2], soc="310b")
gives("Not(c, a, n)", "half", [-3.998, 1.999], [1, -2], soc="310b")

ZEROS = ([0.0, -0.0, 0.0, -0.0, -1, 1], [-0.0, 0.0, 0.0, -0.0, -0.0, 0.0])
for c_type in ("half", "float"):
    # Long operands take other paths.
    for count in (384, 6144):
        gives("Max(c, a, b, n)", c_type, [0, 0, 0, -0.0, -0.0, 1], *ZEROS, count=count)
        gives("Min(c, a, b, n)", c_type, [-0.0, -0.0, 0, -0.0, -1, 0], *ZEROS, count=count)
        gives("Relu(c, a, n)", c_type, [0, 0, 2], [-0.0, -2, 2], count=count)
        gives(f"Mins(c, a, {c_type}(0), n)", c_type, [-0.0, 0], [-0.0, 2], count=count)
        gives(
            f"""auto bits = Local<uint8_t>(n / 8 + 32); Compare(bits, a, b, CMPMODE::NE, n);
            Duplicate(a, {c_type}(1), n);
            Select(c, bits, a, c, SELMODE::VSEL_TENSOR_TENSOR_MODE, n)""",
            c_type,
            [0, 0, 0, 1, 1, 0],
            [NAN, 1, NAN, 1, INF, 0.0],
            [1, NAN, NAN, 2, 2, -0.0],
            count=count,
        )
    gives("AddRelu(c, a, b, n)", c_type, 0, -0.0, -0.0)
    gives(f"LeakyRelu(c, a, {c_type}(-2), n)", c_type, [0, 0, 2, 1], [-0.0, 0, -1, 1])
gives(
    "Max(a, b, a, 32, 2, {1, 1, 1, 0, 4, 0}); Muls(c, a, 1.0f, 32); Muls(c[32], a, 1.0f, 32)",
    "float",
    0,
    [0, -0.0],
    [-0.0] * 32 + [-0.0, 0] * 16,
)

LARGE = [65519, 65520, -1e9, INF]
for mode, soc, z in (
    ("NONE", "910b", [65504, INF, -INF, INF]),
    ("TRUNC", "910b", [65504, 65504, -65504, INF]),
    ("FLOOR", "910b", [65504, 65504, -INF, INF]),
    ("ROUND", "910b", [65504, INF, -INF, INF]),
    ("ODD", "910b", [65504, 65504, -65504, INF]),
    ("NONE", "310p", [65504, 65504, -65504, INF]),
):
    gives(f"Cast(c, a, RoundMode::CAST_{mode}, n)", "float", z, LARGE, to="half", soc=soc)
gives("Cast(c, a, RoundMode::CAST_RINT, n)", "float", INF, 3.4e38, to="bfloat16_t")
gives("Cast(c, a, RoundMode::CAST_RINT, n)", "float", [0, -2], [-0.0, -2.5])
CAST = "Cast(c, a, RoundMode::CAST_NONE, n)"
gives(f"SetDeqScale(half(2)); {CAST}", "int32_t", [6, INF], [3, 40000], to="half")
gives(CAST, "int32_t", [3, 2048], [3, 2049], to="half", soc="310b")
gives("Cast(c, a, RoundMode::CAST_CEIL, n)", "int32_t", 2050, 2049, to="half", soc="310b")
gives(CAST, "int32_t", [-3, 32767], [-3, 40000], to="int16_t", soc="310p")

gives("AddReluCast(c, a, b, n)", "int16_t", [127, 0], [30000, -30000], [30000, -30000], to="int8_t")
gives("SubReluCast(c, a, b, n)", "int16_t", [127, 0], [30000, -30000], [-30000, 30000], to="int8_t")
gives("AddReluCast(c, a, b, n)", "float", [0, INF, 65504, 3], [NAN, INF, 1e9, 2], 1, to="half")

gives("c = a & b", "int32_t", 0x10001, 0x30003, 0x50005)
gives("Adds<float, float>(c, a, 2, n)", "float", 3, 1)
gives("ShiftRight<int32_t, int32_t, true>(c, a, 1, 64, 1, {}, true)", "int32_t", [2, -1], [3, -3])
gives("ShiftLeft(c, a, int16_t(8), n)", "int16_t", [-32768, 256], [128, -255])
gives("ShiftRight(c, a, 32, n)", "int32_t", [0, -1], [5, -5])
for shift in ("ShiftLeft(a, a, 33, 64)", "ShiftRight(a, a, -1, 64)"):
    finds(shift, f"auto a = In<int32_t>(x, 64); {shift};", "bad-argument", "0 to 32 bits")

gives("MulCast(c, a, b, n)", "half", [6, 127], [2, 100], 3, to="int8_t", soc="310b")
gives("MulAddDst(c, a, b, n)", "int32_t", 7, 2, 3, old=1, soc="310b")
gives("MulAddDst(c, a, b, n)", "half", 7, 2, 3, old=1, to="float", soc="310b")
gives("Axpy(c, a, half(3), n)", "half", 7, 2, old=1, to="float", soc="310b")
for call in ("FusedMulAdd", "MulAddRelu", "MulAddDst"):
    lacks("910", f"{call}(c, a, a, 64)", "float")
lacks("910", "MulCast(c, a, a, 64)", "half", "int8_t")
lacks("910", "AddReluCast(c, a, a, 64)", "half", "int8_t")
lacks("910", "Cast(c, a, RoundMode::CAST_NONE, 64)", "int32_t", "half")
lacks("910b", "Cast(c, a, RoundMode::CAST_NONE, 64)", "int16_t", "int8_t")
lacks("910b", "Compare(a, a, CMPMODE::EQ, 64, {})", "int16_t")
lacks("910b", "And(c, a, a, 64, 1, {})", "int32_t")
for soc in ("910", "310p", "310b"):
    lacks(soc, "Or(c, a, a, 64)", "int32_t")
for soc in ("910", "310b"):
    lacks(soc, "SetDeqScale(half(1))", "half")
for call in ("Add(c, a, a, 64)", "And(c, a, a, 64)", "Duplicate(c, int8_t(0), 64)"):
    lacks("310b", call, "int8_t")
lacks("310b", "Duplicate(c, ToBfloat16(0.0f), 64)", "bfloat16_t")
lacks("310b", "SubReluCast(c, a, a, 64)", "int16_t", "int8_t")
lacks("310b", "Compare(c, a, a, CMPMODE::EQ, 64)", "int32_t", "uint8_t")
lacks("310b", "ShiftRight(c, a, 1, 64, 1, {}, true)", "int32_t")

TENSORS = "auto a = In<float>(x, 1024), b = In<float>(y, 1024); auto h = a.ReinterpretCast<half>();"
FOLD = "(a, b, a, 64, 3, {1, 1, 1, 0, 8, 0});"
EXPECTED.gives(
    "Add accumulates through its second source",
    f"{TENSORS} Add{FOLD} Out(z, a);",
    np.r_[RAMP[:64] + RAMP[:192].reshape(3, 64).sum(0), RAMP[64:]],
)
finds("Div does not accumulate", f"{TENSORS} Div{FOLD}", "overlap", "the one before it")
finds("Axpy cannot widen in place", f"{TENSORS} Axpy(a, h, half(1), 64);", "overlap")
for count in (100, 1000, 1024):
    widening = f"{TENSORS} Cast(a, h, RoundMode::CAST_NONE, {count});"
    finds(f"widening {count} in place", widening, "overlap", "the one before it")
gives(
    """auto h = a.ReinterpretCast<half>(); Cast(h, a, RoundMode::CAST_NONE, n);
    Cast(c, h, RoundMode::CAST_NONE, n)""",
    "float",
    [1, 2, 3],
    [1, 2, 3],
    count=96,
)


@pytest.mark.parametrize("expectation", EXPECTED.cases)
def test_call(expectation, tmp_path, cache_folder):
    EXPECTED.check(expectation, tmp_path, cache_folder)


@pytest.mark.parametrize(
    "call",
    [
        "Add<float, false>(a, a, a, 64)",
        "Adds<float, half>(a, a, half(1), 64)",
        "Abs(a, a, MASK_PLACEHOLDER_LIST, 1, {})",
    ],
)
def test_a_form_that_the_vendor_lacks(call, tmp_path, cache_folder):
    with pytest.raises(KernelError) as caught:
        build(tmp_path, cache_folder, f"{FRAME}auto a = Local<float>(64); {call}; }}")
    first = caught.value.findings[0]
    assert (first.code, first.line) == ("compile-error", FRAME.count("\n") + 1)
