"""Library calls whose steps differ between releases."""

import numpy as np
import pytest

from tests.sim.ascendc.expectations import Expectations

OLD, NEW = Expectations(cann=(8, 1)), Expectations(cann=(8, 5))
FLOATS = "auto a = In<float>(x, 256), c = Local<float>(256);\n"
FULL_UB = f"pipe.Reset(); {FLOATS}Local<uint8_t>({192 * 1024 - 2048});\n"
COUNTING = "SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(0, 8);\n"


def repeated(*values):
    return np.resize(np.array(values, np.float32), 256)


X = repeated(np.nan, 1, 3)
CLAMP_MAX, CLAMP_MIN = (f"Clamp{end}(c, a, 2.0f, 256);" for end in ("Max", "Min"))

OLD.gives("ClampMax drops NaN", f"{FLOATS}{CLAMP_MAX} Out(z, c);", repeated(2, 1, 2), x=X)
OLD.gives("ClampMin drops NaN", f"{FLOATS}{CLAMP_MIN} Out(z, c);", repeated(2, 2, 3), x=X)
OLD.finds("Clamp in a full UB", f"{FULL_UB}{CLAMP_MAX}", "ub-overflow", "buffers leave has 0")
OLD.finds("Clamp in counter mode", f"{FLOATS}{COUNTING}{CLAMP_MAX}", "bad-argument")

NEW.gives("ClampMax keeps NaN", f"{FLOATS}{CLAMP_MAX} Out(z, c);", repeated(np.nan, 1, 2), x=X)
NEW.gives("ClampMin keeps NaN", f"{FLOATS}{CLAMP_MIN} Out(z, c);", repeated(np.nan, 2, 3), x=X)
NEW.gives("Clamp in a full UB", f"{FULL_UB}{CLAMP_MIN} Out(z, c);", repeated(np.nan, 2, 3), x=X)
NEW.gives(
    "Clamp in counter mode",
    f"{FLOATS}{COUNTING}{CLAMP_MAX} Out(z, c);",
    repeated(np.nan, 1, 2),
    x=X,
)

SIN_IN_PLACE = f"{FLOATS}Sin<float, true>(a, a, 256);"
OLD.gives("Sin does not reuse its source", f"{SIN_IN_PLACE} Out(z, a);", repeated(0), x=repeated(0))
NEW.finds("Sin reuses its source", SIN_IN_PLACE, "overlap")


@pytest.mark.parametrize("expectation", OLD.cases)
def test_cann_8_1(expectation, tmp_path, cache_folder):
    OLD.check(expectation, tmp_path, cache_folder)


@pytest.mark.parametrize("expectation", NEW.cases)
def test_cann_8_5(expectation, tmp_path, cache_folder):
    NEW.check(expectation, tmp_path, cache_folder)
