"""The Matmul object, for matrices in ND format. opbuild/matmul.h is its C++ side."""

from typing import Any

import numpy as np

from opbuild.sim.ascendc.bridge.arguments import Global, Tensor
from opbuild.sim.ascendc.bridge.table import Serving, enumeration, immediate, struct
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import locate, types_of
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.numbers.conversion import numpy_dtype
from opbuild.sim.machine.operations.operation import Atomic
from opbuild.sim.machine.operations.table import prepared_for

FAMILY = "Matmul"
_ATOMICS = (None, np.add, np.maximum, np.minimum)

enumeration("CubeFormat", "ND NZ ZN ZZ NN ND_ALIGN SCALAR VECTOR")
# A block of C, and the strides in elements of each matrix, for its rows and for its columns.
struct(
    "MatmulBlock",
    """int64_t rows, int64_t depth, int64_t columns, int64_t a[2], int64_t b[2], int64_t c[2],
    bool has_bias, uint8_t atomic""",
    1,
)
_INPUTS = "Global<A> a, Global<B> b, Global<Bias> bias, MatmulBlock block"


@immediate(
    FAMILY,
    f"<A, B, C, Bias> opbuild::Multiply(Global<C> c, {_INPUTS})",
    f"<A, B, C, Bias> opbuild::Multiply(Local<C> c, {_INPUTS})",
    serving=Serving.ALONE,
)
def _multiply(session: Session, c: Tensor, a: Global, b: Global, bias: Global, block: Any) -> None:
    machine, sizes = session.machine, (block.rows, block.depth, block.columns)
    require(min(sizes) > 0, f"Matmul has no work to do: its M, K and N are {list(sizes)}")
    require(block.atomic < len(_ATOMICS), f"enAtomic must be 0 to 3, not {block.atomic}")
    if (a.dtype == "int8") != (c.dtype == "int32") or c.itemsize == 1:
        raise Fault("unsupported", f"Matmul from {a.dtype} to {c.dtype} is not modelled")
    tensors = (c, a, b, bias) if block.has_bias else (c, a, b)
    strides = (block.c, block.a, block.b, (0, 1))
    operation = prepared_for(machine.chip)["matrix_product", types_of(tensors), (sizes, strides)]
    operands = [(view.buffer, offset) for view, offset in (locate(session, t) for t in tensors)]
    # The library orders its own pipes, and which ones it uses is not documented.
    session.order.close_all()
    session.order.drain()
    combine, mode = _ATOMICS[block.atomic], machine.core.atomic
    machine.core.atomic = None if combine is None else Atomic(numpy_dtype(c.dtype), combine)
    operation.run(machine, operands, ())
    machine.core.atomic = mode


_REFUSALS = {
    "FORMAT": ("unsupported", "a Matmul operand that is not in ND format is not modelled"),
    "LOCAL_INPUT": ("unsupported", "a Matmul input in the unified buffer is not modelled"),
    "SCATTERED": ("unsupported", "this layout of a Matmul result is not modelled"),
    "PARTIAL_SUM": ("unsupported", "enPartialSum is not modelled"),
    "NOT_ITERATED": ("bad-argument", "GetTensorC has no result to give: call Iterate first"),
    "NO_TILING": ("bad-argument", "the Matmul object got no tiling from REGIST_MATMUL_OBJ or Init"),
}
enumeration("MatmulRefusal", " ".join(_REFUSALS))


@immediate(FAMILY, "opbuild::RefuseMatmul(MatmulRefusal reason)", serving=Serving.ALONE)
def _refuse(session: Session, reason: str) -> None:
    raise Fault(*_REFUSALS[reason])
