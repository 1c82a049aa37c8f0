"""Functions that the Ascend C library builds from many vector instructions. Here each is one."""

import numpy as np

from opbuild.sim.machine.instructions.arithmetic import declare_elementwise, one_of
from opbuild.sim.machine.numbers.library_formulas import (
    GATED,
    UNARY,
    WITH_SCALAR,
    power,
    remainder,
    scaled_sum,
)

_FLOATS = one_of("float16", "float32")
_POWERS = one_of("float16", "float32", "int32")

for _name, _function in UNARY.items():
    declare_elementwise(_name, _function, 1, dtypes=_FLOATS)
for _name, _function in WITH_SCALAR.items():
    declare_elementwise(_name, _function, 1, scalar=True, dtypes=_FLOATS)

declare_elementwise("Axpy", scaled_sum, 1, scalar=True, dtypes=one_of("float16"), accumulates=True)
declare_elementwise("GeGLU", GATED["GeGLU"], 2, dtypes=_FLOATS)
declare_elementwise("ReGlu", GATED["ReGlu"], 2, dtypes=one_of("float16", "float32", "bfloat16"))
declare_elementwise(
    "SwiGLU", GATED["SwiGLU"], 2, scalar=True, dtypes=_FLOATS, scalar_dtype="float32"
)
declare_elementwise("Fmod", remainder, 2, dtypes=_FLOATS)
declare_elementwise("Xor", np.bitwise_xor, 2, dtypes=one_of("int16", "uint16"))
declare_elementwise("Power", power, 2, dtypes=_POWERS)
declare_elementwise("Power with a scalar exponent", power, 1, scalar=True, dtypes=_POWERS)
declare_elementwise(
    "Power with a scalar base", lambda x, base: power(base, x), 1, scalar=True, dtypes=_POWERS
)
