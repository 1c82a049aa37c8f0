"""The mask register, and which calls read it and set it on each chip."""

import numpy as np
import pytest

from tests.sim.ascendc.expectations import RAMP, Expectations

EXPECTED = Expectations()
finds = EXPECTED.finds
TENSORS = """auto a = In<float>(x, 1024), c = Local<float>(256); Duplicate(c, -1.0f, 256);
auto bits = Local<uint16_t>(16); Duplicate(bits, uint16_t(0xFFFF), 16);
"""
COPY = "Abs<float, false>(c, a, MASK_PLACEHOLDER, 2, {});"
COUNTING = "SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(70);"


def copies(name, body, *lanes, **options):
    """`body` must copy just these lanes from a to c."""
    z = np.full(256, -1, np.float32)
    z[np.r_[lanes]] = RAMP[np.r_[lanes]]
    ending = "SetMaskNorm(); ResetMask(); Out(z, c);"
    EXPECTED.gives(name, f"{TENSORS}{body} {ending}", z, **options)


for soc in ("910b", "310p", "910", "310b"):
    copies("more lanes than a repeat has", "Abs(c, a, 100, 2, {});", np.s_[:128], soc=soc)
copies("SetVectorMask of more lanes", f"SetVectorMask<float>(300); {COPY}", np.s_[:128])
finds("a negative mask", f"{TENSORS}Abs(c, a, UINT64_MAX, 1, {{}});", "bad-argument", "-1 lanes")
copies("a count in counter mode", f"{COUNTING} {COPY}", np.s_[:70])
copies(
    "a count is bits in normal mode",
    f"SetVectorMask<float, MaskMode::COUNTER>(6); {COPY}",
    *(1, 2, 65, 66),
)
copies(
    "a mask array in counter mode",
    "uint64_t m[] = {130, 0}; SetMaskCount(); Abs(c, a, m, 0, {});",
    np.s_[:130],
)
for call in ("Abs(c, a, 9, 1, {});", f"SetVectorMask<float>(9); {COPY}"):
    finds("lanes in counter mode", f"{TENSORS}SetMaskCount(); {call}", "bad-argument", "9 set bits")
copies(
    "a call with a count ends counter mode",
    f"{COUNTING} Abs(c[128], a[128], 8); {COPY}",
    np.s_[:136],
)
copies(
    "Adds takes the register with a count",
    f"{COUNTING} Adds<float, false>(c, a, 0.0f, 1);",
    np.s_[:70],
)
copies(
    "Adds takes its repeats from the count",
    "SetVectorMask<float>(2); Adds<float, false>(c, a, 0.0f, 128);",
    *(0, 1, 64, 65),
    soc="910",
)
finds("counter mode", f"{TENSORS}{COUNTING} {COPY}", "unsupported-on-soc", "counter", soc="910")

for comparison in ("64", "64, 1, {}"):
    copies(
        "Compare leaves the mask alone",
        f"SetVectorMask<float>(2); Compare(bits, a, a, CMPMODE::EQ, {comparison}); {COPY}",
        *(0, 1, 64, 65),
    )
SELECT = "Select(c, bits, a, c, SELMODE::VSEL_TENSOR_TENSOR_MODE, 256);"
COMPARE = "Compare<float, uint16_t, false>(bits, a, a, CMPMODE::LT, MASK_PLACEHOLDER, 2, {});"
copies(
    "Compare ignores an empty mask", f"SetVectorMask<float>(0); {COMPARE} {SELECT}", np.s_[128:256]
)
copies(
    "Compare takes its repeats in counter mode", f"{COUNTING} {COMPARE} {SELECT}", np.s_[128:256]
)
SHORT_COMPARE = "auto s = In<float>(x, 72); Local<float>(64); Compare(bits, s, s, CMPMODE::EQ, {});"
finds(
    "Compare passes a buffer in its last repeat",
    TENSORS + SHORT_COMPARE.format(128),
    "out-of-bounds",
    "ends after 72",
    severity="warning",
)
finds("Compare passes a buffer by a repeat", TENSORS + SHORT_COMPARE.format(192), "out-of-bounds")
finds("Compare in counter mode", f"{TENSORS}{COUNTING} {COMPARE}", "unsupported", soc="310p")
copies(
    "Compare uses its mask",
    f"Compare(bits, a, a, CMPMODE::EQ, 2, 4, {{}}); {SELECT}",
    *(0, 1, 64, 65, 128, 129, 192, 193),
    soc="310b",
)
copies(
    "Select sets the mask whatever its template says",
    """SetVectorMask<float>(9);
    Select<float, uint16_t, false>(c[128], bits, a[128], a, SELMODE::VSEL_CMPMASK_SPR, 1, 1, {});"""
    + COPY,
    *(0, 64, 128),
)

copies(
    "the count is used whatever the template says",
    "SetVectorMask<float>(2); Adds<float, false>(c, a, 0.0f, 70);",
    np.s_[:70],
    soc="310b",
)
copies(
    "a mask array may be left out",
    """uint64_t none[2] = {}; SetVectorMask<float>(0, 5); Abs<float, false>(c, a, none, 1, {});""",
    *(0, 2),
    soc="310b",
)
finds(
    "a number of lanes may not be left out",
    f"{TENSORS}SetVectorMask<float>(2); {COPY}",
    "unsupported-on-soc",
    "does nothing",
    soc="310b",
)

copies("one block needs no stride", "Abs(c, a, 8, 1, {0, 1, 8, 8});", np.s_[:8])
finds(
    "two blocks with a destination stride of 0",
    f"{TENSORS}Abs(c, a, 9, 1, {{0, 1, 8, 8}});",
    "bad-argument",
    "undefined",
    severity="warning",
)

INTO_REGISTER = "Compare(a, c, CMPMODE::GT, 64, {});"
FROM_REGISTER = "Select<float, SELMODE::VSEL_CMPMASK_SPR>(c, a, c, 1, {});"
SPOILER = "Select(c[64], bits, a[64], 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 8);"
copies("the compare mask is set again", f"{SPOILER}{INTO_REGISTER}{FROM_REGISTER}", np.s_[:72])
for reader in (FROM_REGISTER, "GetCmpMask(bits);"):
    finds(
        "Select overwrites the compare mask",
        f"{TENSORS}{INTO_REGISTER}{SPOILER}\n{reader}",
        "unsupported",
        "overwritten",
    )
for soc in ("910", "310b"):
    for call in (INTO_REGISTER, FROM_REGISTER, "SetCmpMask(bits);", "GetCmpMask(bits);"):
        finds("no compare mask", TENSORS + call, "unsupported-on-soc", soc=soc)
finds(
    "a scalar in the mode for tensors",
    f"{TENSORS}Select(c, bits, a, 0.0f, SELMODE::VSEL_TENSOR_TENSOR_MODE, 64);",
    "bad-argument",
    "VSEL_TENSOR_SCALAR_MODE",
)


@pytest.mark.parametrize("expectation", EXPECTED.cases)
def test_mask(expectation, tmp_path, cache_folder):
    EXPECTED.check(expectation, tmp_path, cache_folder)
