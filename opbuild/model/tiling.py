"""What the host computes for a kernel launch, and the bytes in which the kernel gets it."""

from typing import Literal

from opbuild.model.diagnostic import Location
from opbuild.model.expression import Binding, Expression
from opbuild.model.record import Record

DEFAULT_MAX_TILING_BYTES = 2048
MAX_BLOCK_DIM = 65_535

Placement = Literal["host", "aicpu"]


class TilingField(Record, frozen=True):
    name: str
    dtype: str
    value: Expression
    location: Location
    count: int | None = None  # makes the field an array


class CompileInfoField(Record, frozen=True):
    """TilingParse: a value that the kernel reports while it is compiled."""

    name: str
    type: Literal["int", "float", "bool", "string", "list_int"]
    location: Location


class Tiling(Record, frozen=True):
    location: Location
    lets: tuple[Binding, ...] = ()
    fields: tuple[TilingField, ...] = ()
    block_dim: Expression | None = None
    key: Expression | None = None
    workspace_bytes: tuple[Expression, ...] = ()
    max_bytes: int = DEFAULT_MAX_TILING_BYTES
    placements: tuple[Placement, ...] = ("host",)
    compile_info: tuple[CompileInfoField, ...] = ()
    # None leaves it to the kernel's sources.
    schedule_mode: int | None = None


class FieldLayout(Record, frozen=True):
    name: str
    dtype: str
    offset_bytes: int
    count: int = 1


class TilingData(Record, frozen=True):
    """Little-endian bytes. `layout` is empty when hand-written host code did not declare one."""

    data: bytes
    layout: tuple[FieldLayout, ...] = ()
