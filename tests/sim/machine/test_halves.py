import numpy as np
import pytest

from opbuild.sim.machine.numbers.conversion import convert
from opbuild.sim.machine.numbers.halves import for_long_halves
from opbuild.sim.machine.numbers.saturation import Saturating, watching_overflow

EVERY_HALF = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
SHUFFLED = np.random.default_rng(0).permutation(EVERY_HALF)


def bits(values):
    return np.where(np.isnan(values), np.nan, values).tobytes()


@pytest.mark.parametrize("ufunc", [np.add, np.subtract, np.multiply, np.divide, np.sqrt])
@pytest.mark.parametrize("second", [SHUFFLED, np.float16(3)], ids=["tensor", "scalar"])
def test_results_are_numpys(ufunc, second):
    operands, quicker = (EVERY_HALF, second)[: ufunc.nin], for_long_halves(ufunc)
    assert quicker is not ufunc
    with watching_overflow():
        assert bits(quicker(*operands)) == bits(ufunc(*operands))


@pytest.mark.parametrize("ufunc", [np.add, np.multiply])
def test_overflow_is_noticed_when_the_result_is_narrowed(ufunc):
    large, out = np.full(4096, 60000, np.float16), np.zeros(4096, np.float16)
    with watching_overflow():
        Saturating(for_long_halves(ufunc))(large, large, out=out)
    assert (out == 65504).all()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_every_half_is_widened_exactly(dtype):
    with watching_overflow():
        assert bits(convert(EVERY_HALF, dtype)) == bits(EVERY_HALF.astype(dtype))
