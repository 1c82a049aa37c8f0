"""What library calls compute, on which chips, and the shapes that they refuse.

Where a value is not the exact one, it is what the vendor's library gives on this machine.
"""

import numpy as np
import pytest

from opbuild.sim.machine.numbers.library_formulas import UNARY
from tests.sim.ascendc.expectations import RAMP, Expectations

EXPECTED = Expectations()
gives, finds = EXPECTED.gives, EXPECTED.finds
NAN, INF = np.nan, np.inf
FLOATS = "auto a = In<float>(x, 256), c = Local<float>(256);\n"
MATRIX = f"{FLOATS}uint32_t shape[] = {{8, 30}};\n"
COUNTING = "SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(0, 8);\n"


def maps(name, call, x, z, y=(0,), ctype="float", soc="910b"):
    """`call` fills c from a and b. The values are repeated to make 16."""
    dtype = {"float": np.float32, "half": np.float16, "int32_t": np.int32}[ctype]
    x, y, z = (np.resize(np.array(values, dtype), 16) for values in (x, y, z))
    body = f"auto a = In<{ctype}>(x, 16), b = In<{ctype}>(y, 16), c = Local<{ctype}>(16);\n"
    gives(name, f"{body}{call}; Out(z, c);", z, x=x, y=y, soc=soc)


maps("Sign of NaN", "Sign(c, a)", [NAN, -INF, 3, 0], [0, -1, 1, 0])
maps("Fmod by division", "Fmod(c, a, b)", [-7, 1, 1e20, 1], [-1, 0, 0, NAN], y=[2, 0.1, 3, INF])
maps("Tanh near 0", "Tanh(c, a)", [1e-9], [0])
maps("Asinh of a huge value", "Asinh(c, a)", [1e20, 0], [NAN, 0])
maps("Exp with two terms", "Exp<float, 2>(c, a, 16)", [0.5, 0], [1.625, 1])
maps("half Sigmoid overflows within", "Sigmoid(c, a)", [-12, 0], [0, 0.5], ctype="half")
maps("half Silu saturates within", "Silu(c, a, 16)", [-32752], [-0.5], ctype="half", soc="310p")
maps("FasterGeluV2", "FasterGeluV2(c, a, 16)", [0, 3, -3], [0, 3, 0])
maps("half FasterGeluV2 of 0", "FasterGeluV2(c, a, 16)", [0, 3], [NAN, 3], ctype="half")
maps("precise FasterGeluV2", "FasterGeluV2<half, true>(c, a, 16)", [0, 3], [0, 3], ctype="half")
maps("fast Gelu estimates", "Gelu<float, false, true>(c, a, 16)", [512], [511])
maps(
    "half Axpy rounds once",
    f"c = b; Axpy(c, a, half({1 + 2**-10}f), Local<uint8_t>(1024), 16)",
    [1 - 2**-10],
    [-(2**-20)],
    y=[-1],
    ctype="half",
)
maps(
    "integer Power wraps",
    "Power(c, a, b)",
    [3, 2, -1, 5, 0, -2],
    [3**21 % 2**32, 0, -1, 0, 1, -8],
    y=[21, 32, -3, -1, 0, 3],
    ctype="int32_t",
)
maps("Floor of a huge value", "Floor(c, a, 16)", [3e9, -0.5], [3e9, -1])
finds(
    "Floor of a value beyond int32",
    f"{FLOATS}Floor(c, a, 256);",
    "bad-argument",
    "beyond ±2147483648",
    x=RAMP * 1e8,
    soc="310p",
    severity="warning",
)
finds(
    "Sin of a large angle",
    f"{FLOATS}Sin(c, a);",
    "bad-argument",
    "beyond ±65504",
    x=RAMP * 1000,
    severity="warning",
)

# Chips

finds("no Sin", f"{FLOATS}Sin(c, a);", "unsupported-on-soc", "has no Sin", soc="310b")
maps("Floor", "Floor(c, a, 16)", [1.5], [1], soc="310b")
finds("no Tanh", f"{FLOATS}Tanh(c, a);", "unsupported-on-soc", "has no Tanh", soc="910")
maps("Sigmoid", "Sigmoid(c, a)", [0], [0.5], soc="910")
finds(
    "no reduction by pattern",
    f"{MATRIX}ReduceMax<float, Pattern::Reduce::AR>(c, a, shape, true);",
    "unsupported-on-soc",
    soc="310p",
)
finds(
    "InitOutput is empty",
    "InitOutput(Global<float>(z), 8, 1.0f);",
    "unsupported-on-soc",
    "does nothing",
    soc="310b",
    severity="warning",
)

# The mask register

gives(
    "a call leaves normal mode and all lanes",
    f"{FLOATS}{COUNTING}Floor(c, a, 8); Abs<float, false>(c, a, 0ul, 4, {{}}); Out(z, c);",
    RAMP[:256],
)
finds("Arange in counter mode", f"{FLOATS}{COUNTING}Arange(c, 0.0f, 1.0f, 9);", "bad-argument")

# Rows

ROW = "auto a = In<half>(x, 256), c = Local<half>(16); Duplicate(c, half(0), 16);\n"
LARGE = np.full(256, 1024, np.float16)
for accumulator, mean in (("half", INF), ("float", 1024)):
    gives(
        f"a half Mean that adds in {accumulator}",
        f"{ROW}Mean<half, {accumulator}>(c, a, {{1, 256, 256}}); Out(z, c);",
        np.array([mean, *[0] * 15], np.float16),
        x=LARGE,
    )
gives(
    "ReduceMean",
    f"{MATRIX}ReduceMean<float, Pattern::Reduce::RA>(c, a, shape, true); c.SetSize(24); Out(z, c);",
    RAMP[:24] + 112,
)
finds(
    "rows that are not padded",
    f"{MATRIX}ReduceSum<float, Pattern::Reduce::AR>(c, a, shape, false);",
    "misaligned",
    "whatever srcInnerPad says",
)
finds(
    "a half ReduceSum",
    f"{ROW}uint32_t shape[] = {{2, 16}}; ReduceSum<half, Pattern::Reduce::AR>(c, a, shape, true);",
    "unsupported-on-soc",
)
gives(
    "SoftMax overwrites the padding, and stops at the original rows",
    f"{FLOATS}SoftMax(a, a, SoftMaxTiling(), {{32, 8, 1, 4}}); Out(z, a);",
    np.array([0.25] * 8 + [3] * 248, np.float32),
    x=np.full(256, 3, np.float32),
)
gives(
    "SoftMax takes the length from its config",
    f"""{FLOATS}static constexpr SoftmaxConfig config = {{true, 32, 2}};
SoftMax<float, false, false, config>(c, a, SoftMaxTiling(), {{32, 8, 32, 8}}); Out(z, c);""",
    np.full(256, 0.5, np.float32),
    x=np.full(256, 3, np.float32),
)
for sizes, words in (
    ("8, 32, 8, 32", "multiple of 64"),
    ("8, 64, 8, 60", "and not 60"),
    ("3, 64, 3, 64", "multiple of 8"),
):
    finds(
        f"SoftMax with isBasicBlock on {sizes}",
        f"""auto a = In<float>(x, 512), sums = Local<float>(64), maxima = Local<float>(64);
SoftMax<float, false, true>(a, sums, maxima, a, SoftMaxTiling(), {{{sizes}}});""",
        "bad-argument",
        words,
    )

# Fills


def broadcast(axis, shape, src_shape, tensors="c, a"):
    to, source = (", ".join(map(str, each)) for each in (shape, src_shape))
    shapes = f"uint32_t to[] = {{{to}}}, from[] = {{{source}}};"
    return f"{FLOATS}{shapes} Broadcast<float, 2, {axis}>({tensors}, to, from);"


gives("Broadcast of a row", f"{broadcast(0, (32, 8), (1, 8))} Out(z, c);", np.tile(RAMP[:8], 32))
gives("Broadcast of a column", f"{broadcast(1, (64, 4), (64, 1))} Out(z, c);", RAMP[:64].repeat(4))
finds("Broadcast of a ragged row", broadcast(0, (3, 5), (1, 5)), "misaligned", "whole blocks")
finds("Broadcast along the wrong axis", broadcast(0, (8, 8), (8, 1)), "bad-argument", "must be 1")
finds("Broadcast in place", broadcast(1, (8, 8), (8, 1), "a, a"), "overlap")
finds("Broadcast of a short column", broadcast(1, (3, 8), (3, 1)), "misaligned", soc="310p")

SELECT = """auto a = In<float>(x, 32), c = Local<float>(32); auto mask = In<int32_t>(y, 64);
auto t = Local<uint8_t>(2048);
"""
WIDE_MASK = (np.arange(64, dtype=np.int32) % 3) << 8
gives(
    "Select tests whole mask elements",
    f"{SELECT}Select(c, -1.0f, a, mask, t, {{2, 16, 32}}); Out(z, c);",
    np.where(WIDE_MASK.reshape(2, 32)[:, :16].ravel(), RAMP[:32], -1),
    y=WIDE_MASK,
)
finds(
    "Select closes the gaps of its mask",
    f"{SELECT}Select(c, a, 0.0f, mask, t, {{2, 16, 32}}); mask.SetSize(8); Out(z, mask);",
    "uninitialized",
    "the operand that Select may reuse",
)
finds(
    "Select of a part of its source",
    f"{SELECT}Select(c, a, 0.0f, mask, t, {{1, 16, 16}});",
    "bad-argument",
    "all 32 elements",
)
gives(
    "Arange writes whole blocks",
    "auto c = Local<int32_t>(16); Arange(c, 5, 2, 9); Out(z, c);",
    np.arange(5, 37, 2, dtype=np.int32),
)
gives(
    "Arange adds block by block",
    "auto c = Local<half>(32); Arange(c, half(2047), half(0.125f), 32); c = c[16]; Out(z, c);",
    (np.float16(2047 + np.arange(16) / 8) + np.float16(2)),
)


@pytest.mark.parametrize("expectation", EXPECTED.cases)
def test_library_call(expectation, tmp_path, cache_folder):
    EXPECTED.check(expectation, tmp_path, cache_folder)


@pytest.mark.parametrize(
    ("name", "exact", "low", "high", "error"),
    [
        ("Tanh", np.tanh, -10, 10, 3e-7),
        ("Sinh", np.sinh, -10, 10, 1e-6),
        ("Asinh", np.arcsinh, -100, 100, 3e-7),
        ("Acosh", np.arccosh, 1.1, 100, 3e-7),
        ("Atanh", np.arctanh, -0.99, 0.99, 3e-7),
        ("Asin", np.arcsin, -1, 1, 4e-5),
        ("Acos", np.arccos, -1, 1, 4e-5),
        ("Log2", np.log2, 0.01, 100, 3e-7),
        ("Log10", np.log10, 0.01, 100, 3e-7),
        ("Silu", lambda x: x / (1 + np.exp(-x)), -20, 20, 3e-7),
        (
            "Gelu",
            lambda x: x / 2 * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x**3))),
            -9,
            9,
            3e-7,
        ),
        ("FasterGelu", lambda x: x / (1 + np.exp(-1.702 * x)), -9, 9, 3e-7),
    ],
)
def test_a_formula_is_near_its_function(name, exact, low, high, error):
    values = np.linspace(low, high, 10001, dtype=np.float32)
    expected = exact(values.astype(np.float64))
    np.testing.assert_allclose(UNARY[name](values), expected, rtol=error, atol=error)


@pytest.mark.parametrize(
    ("name", "value", "result"),
    [("Sin", 1e6, -0.3791), ("Tan", 1e6, -0.4097), ("Floor through int32", 3e9, 2**31)],
)
def test_values_beyond_the_documented_range(name, value, result):
    assert UNARY[name](np.array([value], np.float32))[0] == pytest.approx(result, abs=1e-4)
