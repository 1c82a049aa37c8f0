"""The int64 forms that TIK's compiler builds out of several instructions, 32 lanes to a repeat.

Only those with one possible result are here. Division, roots, comparisons and reductions are not.
"""

from collections.abc import Callable

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.instructions.arithmetic import declare_elementwise
from opbuild.sim.machine.numbers.conversion import Array
from opbuild.sim.machine.numbers.functions import relu
from opbuild.sim.machine.operations.table import OperandTypes, common_dtype


def _declare(name: str, compute: Callable[..., Array], sources: int, scalar: bool = False) -> None:
    def rule(chip: Chip, types: OperandTypes) -> None:
        common_dtype(types)
        offered = name == "vector_dup" or (
            name in chip.intrinsics and chip.abilities.int64_arithmetic
        )
        require(offered, f"{chip.name} does not have it", "unsupported-on-soc")

    declare_elementwise(f"{name} on int64", compute, sources, scalar=scalar, dtypes=rule)


_declare("vadd", np.add, 2)
_declare("vmul", np.multiply, 2)
_declare("vmax", np.maximum, 2)
_declare("vmin", np.minimum, 2)
_declare("vsub", np.subtract, 2)
_declare("vand", np.bitwise_and, 2)
_declare("vor", np.bitwise_or, 2)
_declare("vabs", np.absolute, 1)
_declare("vnot", np.invert, 1)
_declare("vrelu", relu, 1)
_declare("vadds", np.add, 1, scalar=True)
_declare("vmuls", np.multiply, 1, scalar=True)
_declare("vmaxs", np.maximum, 1, scalar=True)
_declare("vmins", np.minimum, 1, scalar=True)
_declare("vector_dup", lambda value: value, 0, scalar=True)
