"""What goes into a call of host code, and what comes back."""

from collections.abc import Iterable
from typing import Any

from opbuild.model.diagnostic import Finding
from opbuild.model.record import Record
from opbuild.model.tiling import TilingData

# A minimum and a maximum for each dim. A maximum of -1 is unbounded.
ShapeRange = tuple[tuple[int, int], ...]


class HandleSpec(Record, frozen=True):
    """ShapeAndType: one tensor behind a resource."""

    shape: tuple[int, ...]
    dtype: str | None


class TensorSpec(Record, frozen=True):
    dtype: str | None = None  # None is DT_UNDEFINED
    # The origin shape. -1 is an unknown dim, and (-2,) an unknown rank.
    shape: tuple[int, ...] = ()
    format: str = "ND"
    # These two default to `format` and `shape`.
    origin_format: str | None = None
    storage_shape: tuple[int, ...] | None = None
    shape_range: ShapeRange | None = None
    # The elements of a constant. A `gert` function sees them only if it declares the dependency.
    value: bytes | None = None
    handles: tuple[HandleSpec, ...] = ()


# One position of the prototype: a tensor, None if it is absent, or a dynamic port's tensors.
Port = TensorSpec | tuple[TensorSpec, ...] | None


class Node(Record, frozen=True):
    """One use of an operator. Trailing optional inputs may be left out."""

    op_type: str
    inputs: tuple[Port, ...] = ()
    # Inference fills in a blank tensor for each output that is left out and is not dynamic.
    outputs: tuple[Port, ...] = ()
    # Defaults are filled in. If the library has no OpDef or REG_OP, these are taken in order.
    attrs: dict[str, Any] = {}
    marks: tuple[str, ...] = ()
    name: str = "node"
    # `_unknown_shape_type` is 3: the runtime fetches the shapes that the kernel decides.
    has_computed_shapes: bool = False
    is_deterministic: bool = False


class Inferred(Record, frozen=True):
    """The node with what was inferred filled in. Its marks are the ones that it hands on."""

    node: Node
    warnings: tuple[Finding, ...] = ()
    printed: str = ""


class Launch(Record, frozen=True):
    """What tiling decided."""

    data: TilingData
    key: int
    # 0 if tiling did not set it.
    block_dim: int
    workspace_bytes: tuple[int, ...]
    # The names and values that GET_TPL_TILING_KEY turned into `key`, in order.
    template_arguments: tuple[tuple[str, int], ...] = ()
    needs_atomic: bool = False
    schedule_mode: int = 0
    warnings: tuple[Finding, ...] = ()
    printed: str = ""


class HostError(Exception):
    """Host code gave no result.

    The codes are `refused` (it returned a failure, or the node does not fit its prototype),
    `not-registered`, `tiling-overflow`, `unsupported`, `crash` and `timeout`.
    """

    def __init__(self, findings: tuple[Finding, ...], printed: str = "") -> None:
        super().__init__(findings, printed)
        self.findings = findings
        self.printed = printed

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))


def tensors_of(port: Port) -> tuple[TensorSpec, ...]:
    if port is None:
        return ()
    return (port,) if isinstance(port, TensorSpec) else tuple(port)


def all_tensors(ports: Iterable[Port]) -> list[TensorSpec]:
    return [tensor for port in ports for tensor in tensors_of(port)]
