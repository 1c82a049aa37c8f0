"""Copies and atomic stores, against their pages in the vendor's reference."""

import numpy as np
import pytest

from tests.sim.ascendc.expectations import RAMP, Expectations

EXPECTED = Expectations()
gives, finds = EXPECTED.gives, EXPECTED.finds
TENSORS = "auto a = In<float>(x, 1024), c = Local<float>(256); Duplicate(c, -1.0f, 256);\n"


def filled(*parts):
    """What c holds with each part, which is a start and the values from there on."""
    values = np.full(256, -1, np.float32)
    for start, part in parts:
        values[start : start + len(part)] = part
    return values


COUNTING = f"{TENSORS} SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(0, 70);\n"
gives(
    "a counter is the length of each repeat of Copy",
    f"""{COUNTING} Copy<float, false>(c, a, MASK_PLACEHOLDER, 2, {{1, 1, 16, 32}});
    SetMaskNorm(); ResetMask(); Out(z, c);""",
    filled((0, RAMP[:70]), (128, RAMP[256:326])),
)
gives(
    "the block stride of Copy goes on past a repeat",
    f"""{COUNTING} Copy<float, false>(c, a, MASK_PLACEHOLDER, 1, {{1, 2, 0, 0}});
    SetMaskNorm(); ResetMask(); Out(z, c);""",
    filled((0, RAMP.reshape(-1, 16)[:, :8].ravel()[:70])),
)
finds(
    "Copy in counter mode",
    f"{COUNTING} Copy<float, false>(c, a, MASK_PLACEHOLDER, 2, {{1, 1, 16, 32}});",
    "unsupported",
    soc="310b",
)
gives(
    "Copy takes a repeat stride of 12 bits",
    f"""{TENSORS} auto wide = Local<float>(4096); Copy(wide, a, 8, 2, {{1, 1, 300, 1}});
    Copy(c, wide, 8, 2, {{1, 1, 1, 300}}); Out(z, c);""",
    filled((0, RAMP[:16])),
)
finds(
    "Copy with a repeat stride of 13 bits",
    f"{TENSORS} Copy(c, a, 8, 1, {{1, 1, 4096, 8}});",
    "bad-argument",
    "0 to 4095",
)


@pytest.mark.parametrize("expectation", EXPECTED.cases)
def test_copy(expectation, tmp_path, cache_folder):
    EXPECTED.check(expectation, tmp_path, cache_folder)
