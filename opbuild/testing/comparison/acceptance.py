"""The vendor's acceptance standard for contributed operators, as of July 2026."""

from typing import NamedTuple

import numpy as np

from opbuild.sim.kernel import Array
from opbuild.sim.machine.numbers.conversion import float_limits, numpy_dtype


class _Standard(NamedTuple):
    rtol: float
    atol: float
    # No error may pass it, or so many steps of the dtype if that is more.
    cap: float


_STANDARDS = {
    "float16": _Standard(2.0**-9, 2.0**-9, 0.1),
    "bfloat16": _Standard(2.0**-6, 2.0**-6, 1),
    "float32": _Standard(2.0**-10, 2.0**-16, 0.01),
}
_CAP_STEPS = 32
# The share of the elements that may miss rtol and atol.
_SHARE = 0.01


def well_within_standard(errors: Array, sizes: Array, dtype: str) -> Array:
    """Marks the errors that `beyond_standard` never counts, whatever the others are."""
    standard = _STANDARDS.get(dtype)
    if standard is None:
        return np.ones(errors.shape, bool)
    return np.asarray(errors <= np.minimum(standard.atol + standard.rtol * sizes, standard.cap))


def beyond_standard(
    errors: Array, sizes: Array, dtype: str, total: int, terms: Array | None = None
) -> Array:
    """Marks the errors for which an output of `total` elements is refused.

    An element whose `terms` are larger than its own size is measured by those, and has no cap.
    """
    standard = _STANDARDS.get(dtype)
    if standard is None:
        return np.zeros(errors.shape, bool)
    measure = sizes if terms is None else np.maximum(sizes, terms)
    missed = errors > standard.atol + standard.rtol * measure
    capped = errors > standard.cap
    if capped.any():
        step = np.ldexp(float(float_limits(numpy_dtype(dtype)).eps), np.frexp(sizes)[1] - 1)
        capped &= (errors > _CAP_STEPS * step * (sizes > 0)) & (measure == sizes)
    return capped | missed if np.count_nonzero(missed) > _SHARE * total else capped
