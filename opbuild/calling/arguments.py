"""Matches the arguments of a Python call with an operator's inputs, attributes and outputs."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import msgspec
import numpy as np

from opbuild.calling.messages import CallSignature, Forms
from opbuild.model.diagnostic import suggest
from opbuild.model.dtypes import DTYPES
from opbuild.model.names import python_name
from opbuild.model.prototype import Attr, Input, Output, Prototype, Tensor
from opbuild.registry import OperatorError
from opbuild.registry.attributes import stored_value
from opbuild.runtime.layouts import is_modelled
from opbuild.runtime.ports import Arrays
from opbuild.sim.kernel import Array


class Arguments(NamedTuple):
    # With the prefilled outputs that the caller has passed.
    inputs: Arrays
    # Those that the caller has passed.
    outputs: Arrays
    attrs: dict[str, Any]

    def signature(self) -> CallSignature:
        return CallSignature(_forms(self.inputs), _forms(self.outputs), self.attrs)


class Parameters:
    def __init__(self, op_type: str, prototype: Prototype) -> None:
        self._op_type = op_type
        declared: list[Input | Attr | Output] = [*prototype.inputs, *prototype.attrs]
        self._positional = [
            python_name(each.name)
            for each in declared
            if not (isinstance(each, Attr) and each.private)
        ]
        self._by_name = {python_name(each.name): each for each in [*prototype.outputs, *declared]}
        self._required = [python_name(each.name) for each in declared if _is_required(each)]
        aliased = {output.alias for output in prototype.outputs}
        # The inputs that the kernel changes.
        self.updated = [t.name for t in prototype.inputs if t.in_place or t.name in aliased]

    def bind(self, positional: Sequence[Any], keywords: Mapping[str, Any]) -> Arguments:
        """Raises TypeError, or ValueError for an array that cannot be written."""
        bound = Arguments({}, {}, {})
        for name, value in self._named(positional, keywords).items():
            declared = self._by_name[name]
            if isinstance(declared, Attr):
                bound.attrs[declared.name] = self._attr_value(declared, value)
            elif isinstance(declared, Output):
                bound.outputs[declared.name] = self._output_arrays(declared, value)
                if declared.prefilled:
                    bound.inputs[declared.name] = bound.outputs[declared.name]
            else:
                is_written = declared.name in self.updated
                bound.inputs[declared.name] = self._arrays(declared, value, is_written)
        return bound

    def _named(self, positional: Sequence[Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
        """None counts as an argument that is left out."""
        if len(positional) > len(self._positional):
            names = ", ".join(self._positional) or "nothing"
            raise self._mistake(f"takes {names} by position, but got {len(positional)} arguments")
        named = dict(zip(self._positional, positional, strict=False))
        for name, value in keywords.items():
            if name not in self._by_name:
                raise self._mistake(f"has no argument '{name}'; {suggest(name, self._by_name)}")
            if name in named:
                raise self._mistake(f"got {name} twice")
            named[name] = value
        if missing := [name for name in self._required if named.get(name) is None]:
            raise self._mistake(f"needs {', '.join(missing)}")
        return {name: value for name, value in named.items() if value is not None}

    def _attr_value(self, attr: Attr, value: Any) -> Any:
        try:
            stored = stored_value(attr.type, value)
            # The worker cannot import a class of the caller's, such as an enum.
            return msgspec.to_builtins(stored, enc_hook=_as_list)
        except (TypeError, ValueError, OverflowError, OperatorError):
            raise self._mistake(f"takes {attr.type} for {attr.name}, not {value!r}") from None

    def _output_arrays(self, output: Output, value: Any) -> list[Array]:
        if output.alias:
            raise self._mistake(f"writes {output.name} into {output.alias}; pass only that")
        if output.max_shape and not output.prefilled:
            raise self._mistake(f"decides the shape of {output.name}, so it takes no array for it")
        return self._arrays(output, value, is_written=True)

    def _arrays(self, tensor: Tensor, value: Any, is_written: bool) -> list[Array]:
        if tensor.kind == "dynamic" and not isinstance(value, list | tuple):
            raise self._mistake(f"takes a list of arrays for {tensor.name}, not {_kind_of(value)}")
        arrays = list(value) if tensor.kind == "dynamic" else [value]
        for array in arrays:
            if not isinstance(array, np.ndarray | np.generic) or hasattr(array, "mask"):
                raise self._mistake(f"takes a NumPy array for {tensor.name}, not {_kind_of(array)}")
            if _dtype_name(array.dtype) is None:
                raise self._mistake(f"cannot take an array of {array.dtype} for {tensor.name}")
            if is_written and not array.flags.writeable:
                raise ValueError(f"{self._op_type} writes {tensor.name}, but it is read-only")
        return arrays

    def _mistake(self, problem: str) -> TypeError:
        return TypeError(f"{self._op_type} {problem}")


def _is_required(declared: Input | Attr | Output) -> bool:
    return declared.required if isinstance(declared, Attr) else declared.kind == "required"


def _as_list(tensor: Any) -> Any:
    """The value of an attribute of the type `tensor`."""
    if not isinstance(tensor, np.ndarray | np.generic):
        raise TypeError
    return tensor.tolist()


def _kind_of(value: Any) -> str:
    return f"a value of the type {type(value).__name__}"


@cache
def _dtype_name(dtype: np.dtype[Any]) -> str | None:
    return dtype.name if dtype.name in DTYPES and is_modelled(dtype.name) else None


def _forms(arrays: Arrays) -> Forms:
    return {
        name: [(array.shape, _dtype_name(array.dtype) or "") for array in items]
        for name, items in arrays.items()
    }
