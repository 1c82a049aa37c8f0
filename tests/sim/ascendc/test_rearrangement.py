"""Broadcasts, indices, gathers and transposes, against their pages in the vendor's reference."""

import numpy as np
import pytest

from tests.sim.ascendc.expectations import RAMP, Expectations

EXPECTED = Expectations()
gives, finds = EXPECTED.gives, EXPECTED.finds
FLOATS = "auto a = In<float>(x, 1024), c = Local<float>(128); Duplicate(c, -1.0f, 128);\n"
OFFSETS = f"{FLOATS} auto offsets = In<uint32_t>(y, 256);\n"
COUNTING = "SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(0, 100);\n"
ZEROING = "Duplicate<float, false>(c, 0.0f, MASK_PLACEHOLDER, 1, 1, 8); ResetMask(); Out(z, c);"
LANES = np.arange(128)
NO_OFFSETS = np.zeros(256, np.uint32)


def where(condition, values):
    return np.where(condition, values, -1).astype(np.float32)


# The mask that a call leaves

for name, body, is_on in (
    ("Brcb", "SetVectorMask<float>(3); Brcb(a[64], a, 1, {1, 8});", LANES < 64),
    (
        "Gatherb",
        "SetVectorMask<float>(3); Gatherb(offsets[64], offsets[128], offsets, 1, {1, 8});",
        LANES < 64,
    ),
    ("Gather", "Gather(a[128], a, offsets, 0, 69);", LANES < 5),
    ("CreateVecIndex", "CreateVecIndex(a, 0.0f, 19);", LANES < 3),
    (
        "GatherMask",
        f"{COUNTING} uint64_t found; GatherMask(a[64], a, 1, true, 12, {{1, 1, 8, 0}}, found);",
        np.isin(LANES, [2, 3]),
    ),
):
    gives(f"the mask after {name}", f"{OFFSETS}{body}{ZEROING}", where(is_on, 0), y=NO_OFFSETS)
for call in ("Gather(c, a, offsets, 0, 8)", "CreateVecIndex(c, 0.0f, 9)"):
    finds(f"{call} in counter mode", f"{OFFSETS}{COUNTING}{call};", "bad-argument", "SetMaskNorm")

# Brcb

gives("Brcb", f"{FLOATS} Brcb(c, a, 2, {{1, 8}}); Out(z, c);", RAMP[:16].repeat(8), soc="310p")
finds(
    "Brcb with no room left",
    f"{FLOATS} Local<uint8_t>(245 * 1024); Brcb(c, a, 2, {{1, 8}});",
    "ub-overflow",
    "8192 bytes",
    soc="310p",
    severity="warning",
)
gives(
    "one repeat of Brcb in place",
    f"{FLOATS} Brcb(a, a, 1, {{1, 8}}); Adds(c, a, 0.0f, 64); Out(z, c);",
    where(LANES < 64, LANES // 8),
)
finds("two repeats of Brcb in place", f"{FLOATS} Brcb(a, a, 2, {{1, 8}});", "overlap")
finds("Brcb with a block stride of 0", f"{FLOATS} Brcb(c, a, 1, {{0, 8}});", "bad-argument")

# CreateVecIndex

gives(
    "idle lanes are counted",
    f"{FLOATS} CreateVecIndex(c, 5.0f, 3, 2, 1, 8); Out(z, c);",
    where(LANES % 64 < 3, LANES + 5),
)
gives(
    "idle lanes of a bit mask are counted",
    f"{FLOATS} uint64_t bits[] = {{0x12, 0}}; CreateVecIndex(c, 5.0f, bits, 1, 1, 8); Out(z, c);",
    where(np.isin(LANES, [1, 4]), LANES + 5),
)
finds(
    "CreateVecIndex", "CreateVecIndex(Local<float>(8), 0.0f, 8);", "unsupported-on-soc", soc="910"
)

# Gather, Scatter and Gatherb

BYTES = (
    "auto a = In<int8_t>(x, 256), c = Local<int8_t>(256); auto offsets = In<uint32_t>(y, 256);\n"
)
BYTE_RAMP = np.arange(256).astype(np.int8)
for form in ("256", "128, 2, 4"):
    for call in ("Gather", "Scatter"):
        gives(
            f"{call} of bytes with {form}",
            f"{BYTES} {call}(c, a, offsets, 0, {form}); Out(z, c);",
            BYTE_RAMP[::-1],
            x=BYTE_RAMP,
            y=np.arange(256, dtype=np.uint32)[::-1].copy(),
            soc="310b",
        )
finds(
    "a count of 256 repeats",
    f"{FLOATS} Gather(Local<float>(16384), a, Local<uint32_t>(16384), 0, 16384);",
    "bad-argument",
    "at most 16383",
)
finds(
    "two elements for one offset",
    f"{OFFSETS} Scatter(c, a, offsets, 0, 2);",
    "overlap",
    y=NO_OFFSETS,
    soc="310p",
    severity="warning",
)
finds(
    "Gatherb of what an earlier repeat wrote",
    f"{OFFSETS} auto u = a.ReinterpretCast<uint32_t>(); Gatherb(u, u, offsets, 2, {{1, 8}});",
    "overlap",
    y=NO_OFFSETS,
)
finds(
    "Transpose into a part of its source",
    f"{FLOATS} auto h = a.ReinterpretCast<half>(); Transpose(h, h); Transpose(h[16], h);",
    "overlap",
    "dst overlaps src",
)
gives(
    "Gatherb reads a block stride of 0 as 1",
    f"""{OFFSETS} Gatherb(c.ReinterpretCast<uint32_t>(), a.ReinterpretCast<uint32_t>(), offsets, 1,
    {{0, 8}}); Out(z, c);""",
    where(LANES < 64, LANES % 8),
    y=NO_OFFSETS,
)
finds("Gatherb of floats", f"{OFFSETS} Gatherb(c, a, offsets, 1, {{1, 8}});", "unsupported-on-soc")
gives(
    "Gatherb of bytes",
    f"{BYTES} Gatherb(c, a, offsets, 1, {{1, 8}}); Out(z, c);",
    np.tile(BYTE_RAMP[:32], 8),
    x=BYTE_RAMP,
    y=NO_OFFSETS,
    soc="310b",
)

# GatherMask

finds(
    "GatherMask of bfloat16",
    """auto a = In<bfloat16_t>(x, 128); uint64_t found;
    GatherMask(a, a, 1, false, 0, {1, 1, 8, 0}, found);""",
    "unsupported-on-soc",
    soc="310p",
)
finds(
    "a fixed pattern with a count",
    f"{FLOATS} uint64_t found; GatherMask(c, a, 1, true, 12, {{1, 1, 8, 0}}, found);",
    "unsupported",
    soc="310b",
)

# Transposes


def turned(sizes, scratch="Local<uint8_t>(4096)", dst="c"):
    return f"{FLOATS} Transpose({dst}, a, {scratch}, {{{sizes}}});"


TO_NHWC, TO_NCHW = (f"TransposeType::TRANSPOSE_{name}" for name in ("NCHW2NHWC", "NHWC2NCHW"))
gives(
    "NHWC to NCHW",
    turned(f"2, 2, 4, 8, {TO_NCHW}") + "Out(z, c);",
    RAMP[:128].reshape(2, 32, 2).mT,
)
gives(
    "NCHW to NHWC with no room in the scratch tensor",
    turned(f"2, 2, 4, 8, {TO_NHWC}", "Local<uint8_t>(32)") + "Out(z, c);",
    RAMP[:128].reshape(2, 2, 32).mT,
    soc="310p",
)
gives(
    "no type",
    turned("1, 1, 1, 1, TransposeType::TRANSPOSE_TYPE_NONE") + "Out(z, c);",
    where(LANES < 0, 0),
)
for words, code, body in (
    ("needs 2048 bytes", "out-of-bounds", turned(f"1, 2, 4, 8, {TO_NHWC}", "Local<uint8_t>(2016)")),
    ("needs 2560 bytes", "out-of-bounds", turned(f"1, 2, 4, 8, {TO_NCHW}", "Local<uint8_t>(2048)")),
    ("whole blocks", "misaligned", turned(f"1, 2, 3, 3, {TO_NHWC}")),
    ("32-byte", "misaligned", turned(f"1, 2, 1, 8, {TO_NHWC}", dst="c[1]")),
    ("dst overlaps src", "overlap", turned(f"1, 2, 1, 8, {TO_NHWC}", dst="a")),
    (
        "tensor overlaps src",
        "overlap",
        turned(f"1, 2, 1, 8, {TO_NHWC}", "a.ReinterpretCast<uint8_t>()"),
    ),
    ("does nothing", "bad-argument", turned("1, 1, 8, 8, TransposeType::TRANSPOSE_ND2ND_B16")),
):
    finds(f"Transpose: {words}", body, code, words)
finds("NCHW to NHWC", turned(f"1, 2, 1, 8, {TO_NHWC}"), "unsupported-on-soc", soc="310b")
finds(
    "TransDataTo5HD of floats",
    f"""{FLOATS} LocalTensor<float> to[16], from[16];
    for (int i = 0; i < 16; ++i) to[i] = c[8 * i], from[i] = a[8 * i];
    TransDataTo5HD(to, from, TransDataTo5HDParams());""",
    "unsupported-on-soc",
    soc="910",
)


@pytest.mark.parametrize("expectation", EXPECTED.cases)
def test_rearrangement(expectation, tmp_path, cache_folder):
    EXPECTED.check(expectation, tmp_path, cache_folder)
