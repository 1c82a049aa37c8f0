"""The working space of library calls, and their operands in place."""

import numpy as np
import pytest

from tests.sim.ascendc.expectations import RAMP, Expectations

EXPECTED = Expectations()
gives, finds = EXPECTED.gives, EXPECTED.finds
# They take 2,048 bytes of the UB.
FLOATS = "auto a = In<float>(x, 256), c = Local<float>(256);\n"
HALVES = "auto a = In<half>(x, 512), c = Local<half>(512);\n"
STACK = "LocalTensor<float> s; PopStackBuffer<float, TPosition::LCM>(s);\n"
X = RAMP[:256]
ZEROS = np.zeros(256, np.float32)


def leaving(free_bytes, ub_bytes=192 * 1024):
    return f"pipe.Reset(); {FLOATS}Local<uint8_t>({ub_bytes - 2048 - free_bytes});\n"


def scratch(size_bytes):
    return f"Local<uint8_t>({size_bytes})"


# The UB that the buffers leave. On Ascend910B its last 128 bytes are kept for a message.

for call in ("Tanh(c, a, 256)", "Sign(c, a)", "Sigmoid(c, a)"):
    finds(f"{call} in a full UB", f"{leaving(0)}{call};", "ub-overflow", "buffers leave has 0")
finds("only the message is left", f"{leaving(128)}Tanh(c, a, 256);", "ub-overflow", "needs 256")
finds(
    "less than documented",
    f"{leaving(256)}Tanh(c, a, 256);",
    "ub-overflow",
    "by its documentation, Tanh needs 256 bytes",
    severity="warning",
)
gives("just enough", f"{leaving(384)}Tanh(c, a, 256); Out(z, c);", ZEROS, x=ZEROS)
gives(
    "no message on this chip",
    f"{leaving(256, 256 * 1024)}Tanh(c, a, 256); Out(z, c);",
    ZEROS,
    x=ZEROS,
    soc="310p",
)
for call in ("Floor", "Round", "Ceil", "Trunc"):
    gives(f"float {call} needs none", f"{leaving(0)}{call}(c, a, 256); Out(z, c);", X)
gives("Log needs none", f"{leaving(0)}Log(c, a); Out(z, c);", ZEROS, x=ZEROS + 1)
gives(
    "a short Sum needs none",
    f"{leaving(0)}Sum(c, a, {{32, 8, 1}}); c.SetSize(32); Out(z, c);",
    X[::8],
)
finds("a long Sum needs some", f"{leaving(0)}Sum(c, a, {{1, 256, 65}});", "ub-overflow")
finds(
    "half Floor needs some",
    f"{leaving(0)}Floor(c.ReinterpretCast<half>(), a.ReinterpretCast<half>(), 16);",
    "ub-overflow",
)
finds(
    "float Round needs some",
    f"{leaving(0, 256 * 1024)}Round(c, a, 256);",
    "ub-overflow",
    soc="310p",
)
finds(
    "a buffer is added between two rounds",
    f"{leaving(1024)}for (int i = 0; i < 2; ++i) {{ Tanh(c, a); if (!i) Local<uint8_t>(1024); }}",
    "ub-overflow",
)
finds(
    "the kernel keeps data in the free UB",
    f"{FLOATS}{STACK}Adds(s, a, 0.0f, 256); s.SetSize(8); Tanh(c, a, 256); Out(z, s);",
    "uninitialized",
    "leaves garbage in the working space of Tanh",
)
gives(
    "the kernel keeps data beyond what the call writes",
    f"{FLOATS}{STACK}s = s[256]; s.SetSize(256); Adds(s, a, 0.0f, 256); Tanh(c, a); Out(z, s);",
    X,
)
finds("an operand in the free UB", f"{FLOATS}{STACK}Tanh(s, a, 256);", "overlap", "its dst")
finds(
    "Fill in a full UB",
    f"{leaving(0)}auto out = Global<float>(z); Fill(out, 0, 1.0f);",
    "ub-overflow",
)
gives(
    "Fill twice with one value",
    "auto low = Global<float>(z), high = low[5]; Fill(low, 5, 2.0f); Fill(high, 3, 2.0f);",
    np.full(8, 2, np.float32),
)
finds(
    "Fill twice with two values",
    "auto out = Global<float>(z), rest = out[4]; Fill(out, 4, 1.0f);\nFill(rest, 4, 2.0f);",
    "missing-sync",
)
finds(
    "a load into the UB from which Fill still copies",
    """auto out = Global<float>(z); Fill(out, 8, 1.0f);
DataCopy(Local<float>(8), Global<float>(x), 8);""",
    "missing-sync",
)

# A scratch tensor. The sizes are the least with which the vendor's library of 8.1 ran.

for tensors, call, least_bytes in (
    (FLOATS, "Sin(c, a, {}, 256)", 384),
    (FLOATS, "Cos<float, true>(c, a, {}, 256)", 256),
    (HALVES, "Sin(c, a, {}, 256)", 512),
    (FLOATS, "Erfc(c, a, {})", 640),
    (FLOATS, "Ceil(c, a, {}, 256)", 128),
    (HALVES, "Gelu(c, a, {}, 256)", 128),
    (HALVES, "Gelu<half, true>(c, a, {}, 256)", 384),
    (FLOATS, "Exp<float, 10>(c, a, {}, 256)", 96),
    (FLOATS, "Power(c, a, 2.0f, {}, 256)", 896),
):
    dtype = "half" if tensors is HALVES else "float"
    short, enough = (
        f"{tensors}{call.format(scratch(n))};" for n in (least_bytes - 32, least_bytes)
    )
    finds(f"too little for {dtype} {call}", short, "ub-overflow", f"has {least_bytes - 32}")
    finds(
        f"the least for {dtype} {call}", enough, "ub-overflow", "documentation", severity="warning"
    )

BYTES = "auto t = In<float>(y, 256); auto bytes = t.ReinterpretCast<uint8_t>();\n"
finds(
    "a scratch tensor that holds data",
    f"{FLOATS}{BYTES}Sin(c, a, bytes, 64); t.SetSize(8); Out(z, t);",
    "uninitialized",
    "leaves garbage in the working space of Sin",
)
gives("a scratch tensor that is not used", f"{FLOATS}{BYTES}Floor(c, a, bytes, 64); Out(z, t);", X)
finds("dst as scratch", f"{FLOATS}Tanh(c, a, c.ReinterpretCast<uint8_t>());", "overlap", "its dst")
finds("src as scratch", f"{FLOATS}Sin(c, a, a.ReinterpretCast<uint8_t>());", "overlap", "its src")
finds(
    "src as scratch of a call that reads it first",
    f"{FLOATS}Tanh(c, a, a.ReinterpretCast<uint8_t>()); c.SetSize(8); Out(z, c);",
    "overlap",
    severity="warning",
)
finds("scratch off its boundary", f"{FLOATS}Tanh(c, a, {scratch(2048)}[4]);", "misaligned")
finds(
    "the vendor's size for a long Mean",
    f"auto a = In<float>(x, 1024); Mean(Local<float>(8), a, {scratch(32)}, {{1, 1024, 1024}});",
    "ub-overflow",
    "although GetMeanMaxMinTmpSize gives less, Mean needs 64 bytes",
    severity="warning",
)
MATRIX = f"{FLOATS}uint32_t shape[] = {{2, 128}};\n"
finds(
    "too little for a reduction",
    f"{MATRIX}ReduceSum<float, Pattern::Reduce::AR>(c, a, {scratch(480)}, shape, true);",
    "ub-overflow",
    "needs 512",
)
finds(
    "too little for Broadcast",
    f"{FLOATS}uint32_t to[] = {{8, 5}}, from[] = {{8, 1}};\n"
    f"Broadcast<float, 2, 1>(c, a, to, from, {scratch(480)});",
    "ub-overflow",
    "needs 512",
)
finds(
    "too little for SoftMax",
    f"{FLOATS}SoftMax(c, a, {scratch(256)}, SoftMaxTiling(), {{4, 64, 4, 64}});",
    "ub-overflow",
    "needs 288",
)
finds(
    "a SoftMax tiling for more space",
    f"""{FLOATS}SoftMaxTiling tiling; tiling.srcM = tiling.splitM = 4; tiling.srcK = 64;
SoftMax(c, a, {scratch(1024)}, tiling, {{4, 64, 4, 64}});""",
    "ub-overflow",
    "needs 1152",
)

# isReuseSource

for name, call in {
    "Cos": "Cos<float, true>(c, a, 256)",
    "Exp": "Exp<float, 10, true>(c, a, 256)",
    "ReduceSum": "ReduceSum<float, Pattern::Reduce::RA, true>(c, a, shape, true)",
}.items():
    words = f"the operand that {name} may reuse"
    finds(f"{name} reuses", f"{MATRIX}{call}; a.SetSize(8); Out(z, a);", "uninitialized", words)
gives("Tanh ignores isReuseSource", f"{FLOATS}Tanh<float, true>(c, a); Out(z, a);", X)
gives("half ignores isReuseSource", f"{HALVES}Cos<half, true>(c, a); Out(z, a);", X)

# In place

for call in ("Tanh", "Sin", "Erf", "Gelu", "Floor", "Sinh"):
    gives(f"{call} in place", f"{FLOATS}{call}(a, a, 256); Out(z, a);", ZEROS, x=ZEROS)
gives("Log in place", f"{FLOATS}Log(a, a); Out(z, a);", ZEROS, x=ZEROS + 1)
gives("half Frac in place", f"{HALVES}Frac(a, a); Out(z, a);", ZEROS, x=ZEROS)
for call in ("Sign(a, a)", "Asin(a, a)", "Silu(a, a, 8)", "Frac(a, a)", "Fmod(c, a, c)"):
    finds(f"{call} in place", f"{FLOATS}{call};", "overlap", "wrong values in place")
finds("reuse in place", f"{FLOATS}Cos<float, true>(a, a);", "overlap", "wrong values in place")
finds("Power over its exponent", f"{FLOATS}Power(a, 2.0f, a);", "overlap", "in place")
gives("a square in place", f"{FLOATS}Power(a, a, 2.0f); Out(z, a);", X * X, x=-X)
gives("a cube of positive bases in place", f"{FLOATS}Power(a, a, 3.0f); Out(z, a);", X**3)
finds("a cube of negative bases in place", f"{FLOATS}Power(a, a, 3.0f);", "overlap", x=-X)


@pytest.mark.parametrize("expectation", EXPECTED.cases)
def test_working_space(expectation, tmp_path, cache_folder):
    EXPECTED.check(expectation, tmp_path, cache_folder)
