"""The NumPy type of a tensor that a test makes."""

from opbuild.model.diagnostic import Location
from opbuild.runtime.layouts import is_modelled
from opbuild.sim.machine.numbers.conversion import NumpyDType, numpy_dtype
from opbuild.testing.failure import unsupported_at


def element_type(dtype: str, at: Location) -> NumpyDType:
    if not is_modelled(dtype):
        raise unsupported_at(at, f"tensors of {dtype} are not modelled")
    return numpy_dtype(dtype)
