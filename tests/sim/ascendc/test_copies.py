"""Copies and atomic stores, against their pages in the vendor's reference."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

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


gives(
    "the strides of DataCopyParams are also called gaps",
    f"""{TENSORS} DataCopyParams p(2, 1, 0, 0); p.srcGap = 2; p.dstGap = p.srcStride + 1;
    DataCopy(c, a, p); Out(z, c);""",
    filled((0, RAMP[:8]), (32, RAMP[24:32])),
)
gives(
    "DataCopy to a lower address of its source",
    f"{TENSORS} DataCopy(a, a[8], 64); DataCopy(c, a, 64); Out(z, c);",
    filled((0, RAMP[8:72])),
)
gives(
    "DataCopy into the gaps of its source",
    f"{TENSORS} DataCopy(a[8], a, DataCopyParams(2, 1, 1, 1)); DataCopy(c, a[24], 8); Out(z, c);",
    filled((0, RAMP[16:24])),
)
finds(
    "DataCopy to a higher address of its source",
    f"{TENSORS} DataCopy(a[8], a, 512);",
    "overlap",
    severity="warning",
)
finds(
    "a limit has the reference's name",
    f"{TENSORS} DataCopyPad(c, Global<float>(x), DataCopyExtParams(4096, 4, 0, 0, 0), {{}});",
    "bad-argument",
    "DataCopyPad: blockCount must be 0 to 4095, not 4096",
)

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
gives(
    "the block strides of Copy are 0 unless they are given",
    f"{TENSORS} CopyRepeatParams how; how.dstStride = 1; Copy(c, a, 16, 1, how); Out(z, c);",
    filled((0, RAMP[:8]), (8, RAMP[:8])),
)

# DataCopyPad

PAD = f"{TENSORS} PipeBarrier<PIPE_ALL>(); auto in = Global<float>(x);\n"
WIDE = "auto c = Local<int64_t>(4); auto in = Global<int64_t>(x);\n"
gives(
    "a padding value stays in its register, even if it pads nothing",
    f"""{PAD} DataCopyPad(c, in, {{1, 32, 0, 0, 0}}, {{true, 0, 0, 7.0f}});
    DataCopyPad(c[8], in, {{1, 8, 0, 0, 0}}, {{false, 0, 6, 0.0f}}); Out(z, c);""",
    filled((0, RAMP[:8]), (8, [0, 1, *[7] * 6])),
)
finds(
    "a length that splits an element",
    f"{PAD} DataCopyPad(c, in, {{1, 30, 0, 0, 0}}, {{false, 0, 0, 0.0f}});",
    "misaligned",
    "blockLen counts bytes",
    severity="warning",
)
finds(
    "64-bit padding",
    f"{WIDE} DataCopyPad(c, in, {{1, 8, 0, 0, 0}}, {{true, 0, 3, 5}});",
    "bad-argument",
    "must be 0",
)
gives(
    "64-bit padding with equal halves",
    f"{WIDE} DataCopyPad(c, in, {{1, 8, 0, 0, 0}}, {{true, 1, 2, -1}}); Out(z, c);",
    np.array([-1, 9, -1, -1], np.int64),
    x=np.full(4, 9, np.int64),
)
finds(
    "64-bit elements",
    f"{WIDE} DataCopyPad(c, in, {{1, 8, 0, 0, 0}}, {{false, 0, 0, 0}});",
    "unsupported-on-soc",
    soc="310b",
)
finds("SetPadValue", "SetPadValue(1.0f);", "unsupported-on-soc", soc="310b")

# Slices


def sliced(source, target, rank=1):
    return f"""{PAD} SliceInfo from[] = {{{source}}}, to[] = {{{target}}};
    DataCopy(c, in, to, from, {rank});"""


ODD_GAPS = sliced("{1, 30, 3, 1, 40}", "{0, 23, 0, 1, 24}")
gives(
    "slices with gaps of three elements",
    f"{ODD_GAPS} Out(z, c);",
    filled((0, RAMP[1:9]), (8, RAMP[12:20]), (16, RAMP[23:31])),
)
finds("slices with gaps of three elements", ODD_GAPS, "unsupported", soc="310p")
for problem, body in {
    "does not end with a burst": sliced("{0, 11, 0, 1, 16}", "{0, 15, 0, 1, 16}"),
    "does not fit a shape": sliced("{0, 15, 0, 1, 8}", "{0, 15, 0, 1, 16}"),
    "burstLen must be 1": sliced(*["{0, 7, 0, 1, 8}, {0, 1, 0, 2, 2}"] * 2, 2),
    "the same size": sliced(
        "{0, 15, 0, 1, 16}, {0, 0, 0, 1, 1}", "{0, 7, 0, 1, 8}, {0, 1, 0, 1, 2}", 2
    ),
}.items():
    finds(f"slices: {problem}", body, "bad-argument", problem)

# Atomics

TWICE = "auto a = In<float>(x, 8); Out(z, a); PipeBarrier<PIPE_ALL>();\n"
for call in ("SetAtomicMax<float>", "SetAtomicAdd<int8_t>", "SetAtomicType<bfloat16_t>"):
    finds(call, f"{call}();", "unsupported-on-soc", soc="310b")
finds("SetAtomicType", "SetAtomicType<float>();", "unsupported-on-soc", soc="910")
for kind, first, second, kept in (("Max", 0.0, -0.0, 0.0), ("Min", -0.0, 0.0, -0.0)):
    for dtype, c_type in ((np.float32, "float"), (bfloat16, "bfloat16_t")):
        gives(
            f"atomic {kind} of zeros of {c_type}",
            f"""auto a = In<{c_type}>(x, 16), b = In<{c_type}>(y, 16); Out(z, a);
            SetAtomic{kind}<{c_type}>(); Out(z, b); SetAtomicNone();""",
            np.full(16, kept, dtype).view(np.uint16),
            x=np.full(16, first, dtype),
            y=np.full(16, second, dtype),
        )
gives(
    "SetAtomicType starts adding",
    f"{TWICE} SetAtomicType<float>(); Out(z, a); SetAtomicNone();",
    2 * RAMP[:8],
    soc="310p",
)
gives(
    "SetAtomicType changes the dtype",
    f"{TWICE} SetAtomicAdd<half>(); SetAtomicType<float>(); Out(z, a); SetAtomicNone();",
    2 * RAMP[:8],
)
finds(
    "SetAtomicType alone",
    f"{TENSORS} PipeBarrier<PIPE_ALL>(); SetAtomicType<float>(); DataCopy(Global<float>(z), a, 8);",
    "unsupported",
    "SetAtomicType",
)


@pytest.mark.parametrize("expectation", EXPECTED.cases)
def test_copy(expectation, tmp_path, cache_folder):
    EXPECTED.check(expectation, tmp_path, cache_folder)
