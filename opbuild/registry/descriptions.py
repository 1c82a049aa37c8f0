"""What callers tell an operator about its tensors, and what they get back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import index
from typing import Any

from msgspec.structs import force_setattr

from opbuild.model import formats
from opbuild.model.diagnostic import suggest
from opbuild.model.dtypes import DTYPES, canonical_dtype
from opbuild.model.operator import Kernel
from opbuild.model.record import Record
from opbuild.model.tiling import TilingData
from opbuild.registry.errors import OperatorError

UNKNOWN_DIM = -1
UNKNOWN_RANK = (-2,)
UNBOUNDED = -1


def dtype_name(spelling: object) -> str:
    """Takes NumPy's dtypes too."""
    text = getattr(spelling, "__name__", None) or str(spelling)
    name = canonical_dtype(text)
    if name is None:
        raise OperatorError("unknown-dtype", f"'{text}' is not a dtype; {suggest(text, DTYPES)}")
    return name


def format_name(spelling: str) -> str:
    name = formats.canonical_format(spelling)
    if name is None:
        hint = suggest(spelling, formats.FORMATS)
        raise OperatorError("unknown-format", f"'{spelling}' is not a format; {hint}")
    return name


class TensorDesc(Record, frozen=True):
    """A tensor in its origin layout. -1 is an unknown dim, and the shape `[-2]` an unknown rank."""

    shape: Sequence[int]
    dtype: str
    # The format in which it is stored.
    format: str = "ND"
    # By default, that of the storage format: NCHW for NC1HWC0.
    origin_format: str = ""
    # A number, nested lists or an array. It is read only if the operator depends on it.
    value: Any = None
    # The least and greatest size of each dim, with -1 for no bound.
    ranges: Sequence[tuple[int, int]] | None = None

    def __post_init__(self) -> None:
        stored = format_name(self.format)
        origin = format_name(self.origin_format or formats.default_origin(stored))
        force_setattr(self, "shape", tuple(map(index, self.shape)))
        force_setattr(self, "dtype", dtype_name(self.dtype))
        force_setattr(self, "format", stored)
        force_setattr(self, "origin_format", origin)
        if self.ranges is not None:
            ends = ((low, UNBOUNDED if high is None else high) for low, high in self.ranges)
            force_setattr(self, "ranges", tuple((index(low), index(high)) for low, high in ends))

    @property
    def max_shape(self) -> tuple[int, ...]:
        """The largest shape that the ranges allow, which is what a launch allocates."""
        return tuple(high for _, high in self.ranges) if self.ranges else tuple(self.shape)

    @property
    def storage_shape(self) -> tuple[int, ...]:
        """The physical shape of `max_shape`."""
        return formats.storage_shape(self.max_shape, self.origin_format, self.format, self.dtype)


# A list for a dynamic input or output, and None for an absent one.
Port = TensorDesc | list[TensorDesc] | None


class StatedOutput(Record, frozen=True):
    """What the caller says of an output. The shape and dtype count only where no rule gives one."""

    shape: Sequence[int] | None = None
    dtype: str | None = None
    format: str | None = None
    count: int | None = None


class ShapeAndType(Record, frozen=True):
    """One tensor behind a resource."""

    shape: tuple[int, ...]
    dtype: str


@dataclass
class InferenceContext:
    """Handles are kept by port: a tensor's name, with its position appended if it is dynamic."""

    input_handles: dict[str, list[ShapeAndType]] = field(default_factory=dict)
    output_handles: dict[str, list[ShapeAndType]] = field(default_factory=dict)
    marks: list[str] = field(default_factory=list)


class Launch(Record, frozen=True):
    """All that the host decides about one run of a kernel."""

    kernel: Kernel
    data: TilingData
    # Each field as it is stored in `data`; an array is a list.
    values: dict[str, Any]
    block_dim: int = 1
    key: int = 0
    workspace_bytes: tuple[int, ...] = ()
    schedule_mode: int = 0


def tensors_of(port: Port) -> list[TensorDesc]:
    if port is None:
        return []
    return port if isinstance(port, list) else [port]


def admits(desc: TensorDesc, shape: tuple[int, ...]) -> bool:
    ranges = desc.ranges or [(dim, dim) for dim in desc.shape]
    inside = (low <= dim <= high for dim, (low, high) in zip(shape, ranges, strict=False))
    return len(shape) == len(ranges) and all(inside)
