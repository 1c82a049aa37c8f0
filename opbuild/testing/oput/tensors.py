"""The tensors among the params of a precision case, and their data."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np

from opbuild.model.diagnostic import Location
from opbuild.model.dtypes import canonical_dtype
from opbuild.model.formats import PLAIN_FORMATS, LayoutError
from opbuild.registry import OperatorError, TensorDesc
from opbuild.runtime.layouts import padding_mask
from opbuild.sim.kernel import Array
from opbuild.testing.element_types import element_type
from opbuild.testing.failure import CaseFailure
from opbuild.testing.vendor import data


@dataclass(frozen=True)
class OputTensor:
    # The name and the place of the kernel's argument; a dynamic one has several tensors.
    argument: str
    position: int
    fields: dict[str, Any]
    at: Location

    @property
    def is_input(self) -> bool:
        return bool(self.fields["param_type"] == "input")

    @property
    def dtype(self) -> str:
        dtype = canonical_dtype(str(self.fields.get("dtype")).strip())
        if dtype is None:
            raise self._mistake(f"has the dtype {self.fields.get('dtype')!r}")
        return dtype

    @property
    def shape(self) -> tuple[int, ...]:
        """The stored shape at run time."""
        shape = self.fields.get("run_shape")
        shape = self.fields.get("shape") if shape is None else shape
        if not _is_known(shape):
            raise self._mistake(f"needs a run_shape, as its shape is {shape!r}")
        return tuple(map(int, shape))

    def contents(self, random: np.random.Generator, folders: Sequence[Path]) -> Array:
        """A `data_path` is looked for in each of `folders`."""
        fields = self.fields
        if "data_path" in fields:
            paths = [folder / str(fields["data_path"]) for folder in folders]
            path = next(filter(Path.is_file, paths), paths[0])
            return data.from_file(path, self.shape, self.dtype, self.at, exact=False)
        if fields.get("value") is not None:
            return data.stated(fields["value"], self.dtype, self.at)
        distribution = fields.get("distribution", "uniform")
        value_range = fields.get("value_range", data.DEFAULT_RANGE)
        return data.drawn(random, self.shape, self.dtype, distribution, value_range, self.at)

    def for_launch(self, values: Array) -> Array:
        """A copy, in the declared shape where that fits."""
        fits = values.size == math.prod(self.shape)
        return np.array(values.reshape(self.shape) if fits else values, ndmin=1)

    def blank(self) -> Array:
        return np.zeros(self.shape or (1,), element_type(self.dtype, self.at))

    def described(self, value: Array | None = None) -> TensorDesc | None:
        """The tensor in its origin layout; None unless that is stored in exactly `shape`."""
        fields, stored = self.fields, self.fields.get("format") or "ND"
        try:
            if stored in PLAIN_FORMATS:
                return TensorDesc(self.shape, self.dtype, stored, stored, value)
            origin = fields.get("run_ori_shape", fields.get("ori_shape"))
            if not _is_known(origin):
                return None
            desc = TensorDesc(origin, self.dtype, stored, fields.get("ori_format") or "", value)
            return desc if desc.storage_shape == self.shape else None
        except (LayoutError, OperatorError):
            return None

    def padding(self) -> Array | None:
        """Only an origin shape that explains the stored one can say which elements are padding."""
        desc = self.described()
        return None if desc is None else padding_mask(desc)

    def _mistake(self, problem: str) -> CaseFailure:
        return CaseFailure("bad-case", self.at, f"{self.argument} {problem}")


def tensors_in(params: Sequence[Any], names: Sequence[str], at: Location) -> Iterator[OputTensor]:
    """Those with a `param_type`, which alone get memory."""
    for position, param in enumerate(params):
        name = names[position] if position < len(names) else f"params[{position}]"
        for item in param if isinstance(param, list | tuple) else [param]:
            if isinstance(item, dict) and item.get("param_type") in ("input", "output"):
                yield OputTensor(name, position, item, at)


def _is_known(shape: Any) -> TypeGuard[Sequence[int]]:
    is_listed = isinstance(shape, list | tuple | np.ndarray)
    return is_listed and all(isinstance(dim, int | np.integer) and dim >= 0 for dim in shape)
