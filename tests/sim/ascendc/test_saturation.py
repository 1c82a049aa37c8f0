"""The modes that SetSaturationFlag switches."""

import numpy as np
import pytest

from tests.sim.ascendc.expectations import Expectations

EXPECTED = Expectations()
INF, NAN, MOST = np.inf, np.nan, 65504
DTYPES = {"half": "float16", "float": "float32"}


def flag(mode, value):
    return f"SetSaturationFlag<SaturationMode::{mode}>({str(value).lower()});"


def tensors(source, target):
    return f"auto a = In<{source}>(x, 64), b = In<{source}>(y, 64); auto c = Local<{target}>(64);"


def filled(values, c_type):
    return np.resize(np.array(values, DTYPES.get(c_type, c_type[:-2])), 64)


def gives(calls, source, z, x, y=0, target=None):
    target = target or source
    body = f"{tensors(source, target)} {calls} Out(z, c);"
    EXPECTED.gives(calls, body, filled(z, target), filled(x, source), filled(y, source))


FLOAT, ADD = flag("FLOAT", True), "Add(c, a, b, 64);"
gives(FLOAT + ADD, "half", [MOST, -MOST, 0, 3], [MOST, -INF, NAN, 1], [MOST, 2, 2, 2])
gives(FLOAT + ADD, "float", [INF, NAN], [INF, NAN])
gives(FLOAT + flag("FLOAT", False) + ADD, "half", INF, MOST, MOST)
gives(f"{FLOAT} Ln(c, a, 64);", "half", [-MOST, 0], [0, -1])
gives(f"{FLOAT} Duplicate(c, -half({MOST}), 64); MulAddDst(c, a, b, 64);", "half", 0, 300, 300)
gives(
    f"{FLOAT} Cast(c, a, RoundMode::CAST_NONE, 64);",
    "float",
    [MOST, -MOST, 0, 1],
    [1e9, -INF, NAN, 1],
    target="half",
)
gives(
    """for (int i = 0; i < 4; ++i) {
      SetSaturationFlag<SaturationMode::FLOAT>(i % 2); Add(c[16 * i], a, b, 16);
    }""",
    "half",
    np.repeat([INF, MOST], 16),
    MOST,
    MOST,
)

gives(f"{FLOAT} DataCopy(c, a, 64);", "half", [INF, NAN], [INF, NAN])
gives(f"{FLOAT} Copy(c, a, 64, 1, {{1, 1, 8, 8}});", "half", [INF, NAN], [INF, NAN])
gives(
    f"{FLOAT} SetDeqScale(half(2)); CastDequant(c, a, 64);",
    "int32_t",
    [MOST, -MOST, 6],
    [40000, -40000, 3],
    target="half",
)
EXPECTED.gives(
    "an atomic sum",
    f"""{tensors("half", "half")} {FLOAT} Out(z, a); SetAtomicAdd<half>(); Out(z, b);
    SetAtomicNone();""",
    filled([MOST, 0, 3], "half"),
    filled([MOST, NAN, 1], "half"),
    filled([MOST, 1, 2], "half"),
)


def reduces(call, result, *leading):
    x = np.array([*leading, *[1] * (256 - len(leading))], np.float16)
    body = f"""auto a = In<half>(x, 256), work = Local<half>(64), c = Local<half>(16); {FLOAT}
    {call}; Duplicate(c, c.GetValue(0), 16); Out(z, c);"""
    EXPECTED.gives(f"{call} of {leading}", body, np.full(16, result, np.float16), x)


# Each addition saturates, and NaN takes its neighbour with it.
reduces("PairReduceSum(c, a, 1, 16, 1, 1, 8)", MOST, 6e4, 6e4)
reduces("BlockReduceSum(c, a, 1, 4, 1, 1, 8)", 0, 6e4, 6e4, -6e4, -6e4)
reduces("WholeReduceSum(c, a, 10, 1, 1, 1, 8)", 8, NAN)
reduces("ReduceSum(c, a, work, 200)", 198, NAN)
reduces("ReduceSum(c, a, work, 100, 2, 8)", 198, NAN)
reduces("BlockReduceMin(c, a, 1, 128, 1, 1, 8)", -MOST, -INF)
reduces("WholeReduceMax(c, a, 128, 1, 1, 1, 8)", 0, NAN, 7)
reduces("ReduceMax(c, a, work, 200)", 1, NAN, 7)

gives(FLOAT + ADD, "int16_t", -2, 32767, 32767)
gives(flag("INT", True) + ADD, "int16_t", [32767, -32768], [32767, -32768], [1, -1])
gives(flag("INT", True) + "Muls(c, a, 1 << 30, 64);", "int32_t", [2**31 - 1, -(2**30)], [4, -1])

WRAP = flag("CAST", False)
gives(WRAP + "Cast(c, a, RoundMode::CAST_NONE, 64);", "int32_t", 5, 65541, target="int16_t")
gives(WRAP + "Cast(c, a, RoundMode::CAST_CEIL, 64);", "half", -55, 200.5, target="int8_t")
gives(
    f"""{FLOAT} Duplicate(c, GetSaturationFlag<SaturationMode::FLOAT>() +
    2 * GetSaturationFlag<SaturationMode::INT>() +
    4 * GetSaturationFlag<SaturationMode::CAST>(), 64);""",
    "int32_t",
    5,
    0,
)

HALVES = tensors("half", "half")
for call in ("CreateVecIndex(c, half(0), 64);", "Tanh(c, a, 64);"):
    EXPECTED.finds(call, HALVES + FLOAT + call, "unsupported", "SetSaturationFlag")
for calls in (f"SetAtomicAdd<half>(); {FLOAT}", f"{FLOAT} SetAtomicAdd<bfloat16_t>();"):
    EXPECTED.finds(calls, calls, "unsupported", "SetSaturationFlag")
EXPECTED.finds("a mode of later chips", flag("FLOAT8", True), "unsupported-on-soc", "FLOAT8")
EXPECTED.finds("another chip", FLOAT, "unsupported-on-soc", soc="310p")


@pytest.mark.parametrize("expectation", EXPECTED.cases)
def test_mode(expectation, tmp_path, cache_folder):
    EXPECTED.check(expectation, tmp_path, cache_folder)
