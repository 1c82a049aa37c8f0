"""Functions that the Ascend C library builds from many vector instructions. Here each is one."""

from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.instructions.arithmetic import declare_elementwise, one_of
from opbuild.sim.machine.numbers.conversion import Array, convert
from opbuild.sim.machine.numbers.functions import relu
from opbuild.sim.machine.numbers.library_formulas import (
    UNARY,
    WITH_SCALAR,
    power,
    remainder,
    scaled_sum,
)
from opbuild.sim.machine.numbers.ufuncs import calculate
from opbuild.sim.machine.operations.table import OperandTypes, common_dtype, require_listed

_FLOATS = one_of("float16", "float32")
_POWERS = one_of("float16", "float32", "int32")

for _name, _function in UNARY.items():
    declare_elementwise(_name, _function, 1, dtypes=_FLOATS)
for _name, _function in WITH_SCALAR.items():
    declare_elementwise(_name, _function, 1, scalar=True, dtypes=_FLOATS)

declare_elementwise("Axpy", scaled_sum, 1, scalar=True, dtypes=one_of("float16"), accumulates=True)
declare_elementwise("Fmod", remainder, 2, dtypes=_FLOATS)
declare_elementwise("Xor", np.bitwise_xor, 2, dtypes=one_of("int16", "uint16"))
declare_elementwise("Power", power, 2, dtypes=_POWERS)
declare_elementwise("Power with a scalar exponent", power, 1, scalar=True, dtypes=_POWERS)
declare_elementwise(
    "Power with a scalar base", lambda x, base: power(base, x), 1, scalar=True, dtypes=_POWERS
)


def _declare_narrowing(name: str, combine: np.ufunc) -> None:
    """float32 becomes float16, and what has 16 bits becomes int8."""

    def rule(chip: Chip, types: OperandTypes) -> None:
        pair = f"{common_dtype(types[1:])} to {types[0][1]}"
        require_listed(chip, ("float32 to float16", "float16 to int8", "int16 to int8"), pair)

    def compute(first: Array, second: Array) -> Any:
        target = "float16" if first.itemsize == 4 else "int8"
        return convert(relu(calculate(combine, first, second)), target)

    declare_elementwise(name, compute, 2, dtypes=rule)


_declare_narrowing("vaddreluconv", np.add)
_declare_narrowing("vsubreluconv", np.subtract)
