"""LocalMemAllocator."""

import numpy as np
import pytest

from tests.sim.ascendc.expectations import RAMP, Expectations

EXPECTED = Expectations()
ALLOCATOR = "LocalMemAllocator<Hardware::UB> ub; ub.Alloc<float, 8>();"

EXPECTED.gives(
    "tensors lie end to end",
    """LocalMemAllocator ub;
    auto a = ub.Alloc<float, 16>(), b = ub.Alloc<TPosition::VECOUT, float>(8);
    auto c = ub.Alloc<half>(32);
    DataCopy(a, Global<float>(x), 16); PipeBarrier<PIPE_ALL>();
    Adds(b, a[8], float(int(ub.GetCurAddr() + c.GetSize())), 8); Out(z, b);""",
    np.float32(160 + 32) + RAMP[8:16],
)
for name, last_line, code in (
    ("a size that is not whole blocks", "ub.Alloc<float>(3); ub.Alloc<float>(8);", "misaligned"),
    ("more than the chip has", "ub.Alloc<float>(1 << 16);", "ub-overflow"),
    ("a write past a tensor", "Duplicate(ub.Alloc<float>(8), 0.0f, 9);", "out-of-bounds"),
    ("L1", "LocalMemAllocator<Hardware::L1>().Alloc<half, 256>();", "unsupported"),
):
    EXPECTED.finds(name, f"{ALLOCATOR}\n{last_line}", code)


@pytest.mark.parametrize("expectation", EXPECTED.cases)
def test_allocator(expectation, tmp_path, cache_folder):
    EXPECTED.check(expectation, tmp_path, cache_folder)
