"""Reductions, against their pages in the vendor's reference and the rounds of its library."""

import numpy as np
import pytest

from tests.sim.ascendc.expectations import RAMP, Expectations

EXPECTED = Expectations()
gives, finds = EXPECTED.gives, EXPECTED.finds
FLOATS = """auto a = In<float>(x, 1024), c = Local<float>(8), work = Local<float>(64);
Duplicate(c, -1.0f, 8);
"""
HALVES = """auto a = In<half>(x, 256), c = Local<half>(16);
Duplicate(c.ReinterpretCast<int16_t>(), int16_t(-1), 16);
"""
COUNTING = "SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(0, 100);\n"
HALF_RAMP = np.arange(256, dtype=np.float16)


def floats(*values):
    return np.array([*values, *[-1] * (8 - len(values))], np.float32)


def halves(*values):
    """What c holds as bits, with float16 values at its start."""
    bits = np.full(16, -1, np.int16)
    bits[: len(values)] = np.array(values, np.float16).view(np.int16)
    return bits


def index(number):
    return np.uint32(number).view(np.float32)


def spike(length, dtype, **values):
    array = np.zeros(length, dtype)
    for place, value in values.items():
        array[int(place.removeprefix("at"))] = value
    return array


# The names that take a ReduceType. Their mask comes before the number of repeats.

for call, values in {
    "ReduceRepeat<ReduceType::SUM>(c, a, 3, 2, 1, 1, 8)": (3, 195),
    "ReduceRepeat<ReduceType::MAX>(c, a, 3, 2, 1, 1, 8)": (2, index(2), 66, index(2)),
    "ReduceRepeat<ReduceType::MIN>(c, a, 3, 2, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE)": (0, 64),
    "ReduceDataBlock<ReduceType::MAX>(c, a, 10, 1, 1, 1, 8)": (7, 9),
    "ReducePairElem<ReduceType::SUM>(c, a, 4, 1, 1, 1, 8)": (1, 5),
    "ReduceSum(work, a, work, 4); Duplicate(c, GetReduceRepeatSumSpr<float>(), 1)": (6,),
}.items():
    gives(call, f"{FLOATS} {call}; Out(z, c);", floats(*values))
finds(
    "pairs have only sums",
    f"{FLOATS} ReducePairElem<ReduceType::MAX>(c, a, 4, 1, 1, 1, 8);",
    "bad-argument",
    "only ReduceType::SUM",
)

gives(
    "sums in place",
    f"{FLOATS} WholeReduceSum(a, a, 2, 3, 1, 1, 8); Adds(c, a, 0.0f, 3); Out(z, c);",
    floats(1, 129, 257),
)
for call in (
    "WholeReduceSum(a[64], a, 64, 4, 1, 1, 8)",
    "BlockReduceMax(a[192], a, 4, 64, 1, 1, 8)",
):
    finds(call, f"{FLOATS} {call};", "overlap", "overwrites the source of a later one")

# Indices

gives(
    "the index of ReduceMax follows the stride of the repeats",
    f"{FLOATS} ReduceMax(c, a, work, 10, 3, 16, true); Out(z, c);",
    floats(265, index(265)),
)
gives(
    "the index of ReduceMin may lie in the partial repeat",
    f"{FLOATS} ReduceMin(c, a, work, 200, true); Out(z, c);",
    floats(-199, index(199)),
    x=-RAMP,
)
gives(
    "an index alone has 32 bits",
    f"{HALVES} WholeReduceMax(c, a, 100, 2, 2, 1, 8, ReduceOrder::ORDER_ONLY_INDEX); Out(z, c);",
    np.array([99, -1, 99, -1, -1, -1, -1, -1], np.int32),
    x=HALF_RAMP,
)
for soc, order in (("910", "INDEX_VALUE"), ("310p", "ONLY_VALUE"), ("310b", "INDEX_VALUE")):
    finds(
        f"ORDER_{order}",
        f"{HALVES} WholeReduceMin(c, a, 128, 1, 1, 1, 8, ReduceOrder::ORDER_{order});",
        "unsupported-on-soc",
        order,
        soc=soc,
    )

# Alignment

finds(
    "BlockReduceSum of floats",
    f"{FLOATS} BlockReduceSum(work[4], a, 1, 64, 1, 1, 8);",
    "misaligned",
)
gives(
    "BlockReduceMax of halves may start in the middle of a block",
    f"{HALVES} BlockReduceMax(c[8], a, 1, 32, 1, 1, 8); Out(z, c);",
    np.roll(halves(15, 31), 8),
    x=HALF_RAMP,
)
finds("a half and its index", f"{HALVES} WholeReduceMax(c[1], a, 128, 1, 1, 1, 8);", "misaligned")
finds(
    "a float and its index",
    f"{FLOATS} ReduceMax(c[1], a, work, 64, true);",
    "misaligned",
    "8-byte",
    severity="warning",
)
gives(
    "a maximum with no index goes anywhere",
    f"{FLOATS} ReduceMax(c[1], a, work, 100); Out(z, c);",
    floats(-1, 99),
)
finds("a work tensor", f"{FLOATS} ReduceMax(c, a, work[2], 128);", "misaligned", "work tensor")

# Groups with no active lane

gives("an idle block", f"{FLOATS} BlockReduceSum(c, a, 1, 9, 1, 1, 8); Out(z, c);", floats(28, 8))
gives(
    "an idle block",
    f"{FLOATS} BlockReduceMax(c, a, 1, 9, 1, 1, 8); Out(z, c);",
    floats(7, 8, *[-np.inf] * 6),
    soc="310b",
)
gives(
    "an idle block of halves",
    f"{HALVES} BlockReduceMin(c, a, 1, 17, 1, 1, 8); Out(z, c);",
    halves(0, 16, *[65504] * 6),
    x=HALF_RAMP,
    soc="310b",
)
gives(
    "an idle pair",
    f"{FLOATS} auto d = Local<float>(32); PairReduceSum(d, a, 1, 3, 1, 1, 8); Out(z, d);",
    spike(32, np.float32, at0=1, at1=2),
    soc="310b",
)
finds(
    "repeats with one destination",
    f"{HALVES} WholeReduceSum(c, a, 128, 2, 0, 1, 8);",
    "unsupported-on-soc",
    soc="910",
)

# The work tensor

gives(
    "the count form of ReduceSum leaves the work tensor alone",
    f"{FLOATS} ReduceSum(work, a, c, 1024); Out(z, c);",
    floats(),
)
for call, needed in (
    ("ReduceSum(c, a, c, 64, 9, 8)", 36),
    ("ReduceMax(c, a, c, 320)", 40),
    ("ReduceMax(c, a, c, 256, true)", 40),
    ("ReduceMin(c, a, c, 8, 33, 1, true)", 288 + 32 + 8),
):
    finds(f"room for {call}", f"{FLOATS} {call};", "out-of-bounds", f"needs {needed} bytes")
finds("room for a count", f"{FLOATS} ReduceSum(c, a, c, 1024);", "out-of-bounds", soc="310p")
finds(
    "ReduceMax of one repeat overwrites two elements",
    f"{FLOATS} ReduceMax(work, a, c, 64); Gather(work, a, c.ReinterpretCast<uint32_t>()[0], 0, 2);",
    "uninitialized",
)
finds(
    "the work tensor overwrites earlier results around dst",
    f"{FLOATS} ReduceMax(c[3], a, c, 256); Gather(work, a, c.ReinterpretCast<uint32_t>(), 0, 1);",
    "uninitialized",
)
gives(
    "all three tensors may be one",
    f"{FLOATS} ReduceMax(a, a, a, 1000); Adds(c, a, 0.0f, 1); Out(z, c);",
    floats(999),
)
finds("a work tensor inside the source", f"{FLOATS} ReduceMax(c, a, a[64], 256);", "overlap")
finds("a work tensor in a later repeat", f"{FLOATS} ReduceSum(c, a, a[128], 8, 2, 16);", "overlap")
gives(
    "a work tensor between the repeats",
    f"{FLOATS} ReduceMax(c, a, a[64], 8, 2, 16); Out(z, c);",
    floats(135),
)

# The order of a sum. 2^24 + 1 rounds to 2^24, so only ones that meet each other first count.

ONES = spike(1024, np.float32, at0=1 << 24, at128=1, at192=1)
gives(
    "the count form adds repeats in order",
    f"{FLOATS} ReduceSum(c, a, work, 256); Out(z, c);",
    floats(1 << 24),
    x=ONES,
)
gives(
    "the mask form adds repeats as a tree",
    f"{FLOATS} ReduceSum(c, a, work, 64, 4, 8); Out(z, c);",
    floats((1 << 24) + 2),
    x=ONES,
)
gives(
    "the count form adds a tree, and then the partial repeat",
    f"{FLOATS} ReduceSum(c, a, work, 256); ReduceSum(c[1], a, work, 200); Out(z, c);",
    floats((1 << 24) + 2, 1 << 24),
    x=ONES,
    soc="310p",
)
LARGE = spike(256, np.float16, at0=60000, at1=60000, at2=-30000, at3=100)
for soc, total in (("910b", np.inf), ("310p", np.float16(65504) + np.float16(-29900))):
    gives(
        "a float16 sum that overflows",
        f"{HALVES} WholeReduceSum(c, a, 128, 1, 1, 1, 8); Out(z, c);",
        halves(total),
        x=LARGE,
        soc=soc,
    )
gives(
    "thousands of repeats",
    f"{FLOATS} ReduceSum(c, a, Local<float>(5000), 2, 5000, 0); Out(z, c);",
    floats(5000),
)

# The mask register and the pipes

for call in ("ReduceMax(c, a, work, 100)", "ReduceSum(c, a, work, 64, 2, 8)"):
    finds(f"{call} in counter mode", f"{FLOATS}{COUNTING} {call};", "bad-argument", "SetMaskNorm")
    finds(
        f"the mask after {call}",
        f"{FLOATS} {call}; Abs<float, false>(a, a, MASK_PLACEHOLDER, 1, {{}});",
        "bad-argument",
        "SetVectorMask again",
    )
gives(
    "a reduction of one repeat leaves its mask",
    f"{FLOATS} ReduceMin(work, a, work, 3); Abs<float, false>(c, a, MASK_PLACEHOLDER, 1, {{}});"
    "Out(z, c);",
    floats(0, 1, 2),
)
finds(
    "counter mode",
    f"{FLOATS}{COUNTING} WholeReduceSum<float, false>(c, a, MASK_PLACEHOLDER, 1, 1, 1, 8);",
    "unsupported-on-soc",
    "ignores SetVectorMask",
    soc="310b",
)
gives(
    "ReduceSum ignores isSetMask",
    f"{FLOATS} SetVectorMask<float>(2); ReduceSum<float, false>(c, a, work, 4); Out(z, c);",
    floats(6),
    soc="310p",
)
finds(
    "GetAccVal",
    f"{FLOATS} ReduceSum(c, a, work, 8); GetAccVal<float>();",
    "unsupported-on-soc",
    soc="310p",
)
finds(
    "one repeat with an index does not wait for the vector unit",
    f"{FLOATS} ReduceMax(c, a, work, 64, true); DataCopy(a, Global<float>(y), 8);",
    "missing-sync",
)


@pytest.mark.parametrize("expectation", EXPECTED.cases)
def test_reduction(expectation, tmp_path, cache_folder):
    EXPECTED.check(expectation, tmp_path, cache_folder)
