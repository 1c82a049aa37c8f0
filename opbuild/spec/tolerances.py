"""Reads a `tolerance` of tests.yaml."""

import math

from opbuild.model.diagnostic import suggest
from opbuild.model.dtypes import DTYPES, canonical_dtype
from opbuild.model.operator import Operator
from opbuild.model.tolerance import Tolerance, is_inexact
from opbuild.spec.node import Node
from opbuild.spec.reading import Reading

_PARTS = ("rtol", "atol")
# From here on, a result of zero is near enough to any value.
_USELESS = {"rtol": 1, "number": 0.5}
_LARGEST_FLOAT16 = 65504


def read_tolerances(
    reading: Reading, node: Node | None, operator: Operator
) -> tuple[Tolerance, ...]:
    """Those for an output come first, then those for a dtype, and last that for all floats."""
    if node is None:
        return ()
    reader = _Reader(reading, operator)
    if not node.is_mapping:
        return tuple(filter(None, [reader.for_all(node, {"number": node})]))
    fields = node.fields()
    parts = {key: item for key, item in fields.items() if reader.is_part(key)}
    found = [reader.for_subject(key, item) for key, item in fields.items() if key not in parts]
    if parts:
        found.append(reader.for_all(node, parts))
    return tuple(sorted(filter(None, found), key=lambda each: (not each.output, not each.dtype)))


class _Reader:
    def __init__(self, reading: Reading, operator: Operator) -> None:
        self._reading = reading
        self._dtypes = _result_dtypes(operator)

    def is_part(self, key: str) -> bool:
        return key in _PARTS and key not in self._dtypes

    def for_all(self, node: Node, parts: dict[str, Node]) -> Tolerance | None:
        dtypes = set().union(*self._dtypes.values())
        if "number" not in parts and dtypes and not any(map(is_inexact, dtypes)):
            message = "this tolerance is for float outputs, and the operator has none"
            hint = f"name the output, as in {{{next(iter(self._dtypes))}: {{atol: 1}}}}"
            self._reading.report("bad-tolerance", node.location, message, hint)
            return None
        amounts = self._amounts(parts, {dtype for dtype in dtypes if is_inexact(dtype)})
        return Tolerance(node.location, None, None, **amounts)

    def for_subject(self, key: str, node: Node) -> Tolerance | None:
        output = key if key in self._dtypes else None
        dtype = None if output else canonical_dtype(key)
        if not (output or dtype):
            if key not in self._reading.lost_names:
                message = f"'{key}' is no output and no dtype"
                hint = suggest(key, [*self._dtypes, *_PARTS, *DTYPES])
                self._reading.report("unknown-name", node.key_location, message, hint)
            return None
        dtypes = {dtype} if dtype else self._dtypes[key]
        parts = node.fields() if node.is_mapping else {"number": node}
        is_relative = any(item.value for name, item in parts.items() if name != "atol")
        if is_relative and dtypes and not any(map(is_inexact, dtypes)):
            message = f"{key} holds integers, whose tolerance is a number of steps"
            hint = f"write {key}: {{atol: 1}} to allow one step"
            self._reading.report("bad-tolerance", node.location, message, hint)
            return None
        return Tolerance(node.location, output, dtype, **self._amounts(parts, dtypes))

    def _amounts(self, parts: dict[str, Node], dtypes: set[str]) -> dict[str, float]:
        amounts = {}
        for name, node in parts.items():
            useless = _USELESS.get(name, min(map(_largest, dtypes), default=math.inf))
            if node.is_mapping:
                self._reading.report(
                    "wrong-type",
                    node.location,
                    f"{name} must be a number",
                    "write it as in {rtol: 0.01}",
                )
            elif node.value < useless:
                amounts[name] = float(node.value)
            else:
                message = f"a tolerance of {node.text} would accept a result of zeros"
                hint = f"it must be below {useless:g}"
                self._reading.report("bad-tolerance", node.location, message, hint)
        return amounts


def _largest(dtype: str) -> float:
    description = DTYPES[dtype]
    if is_inexact(dtype):
        return _LARGEST_FLOAT16 if dtype == "float16" else math.inf
    if dtype == "bool":
        return 1
    return float(2 ** (description.bits - (description.kind == "int")) - 1)


def _result_dtypes(operator: Operator) -> dict[str, set[str]]:
    """The dtypes that each output and in-place input has on any SoC."""
    prototype = operator.prototype
    if prototype is None:
        return {}
    dtypes: dict[str, set[str]] = {tensor.name: set() for tensor in prototype.results}
    for column in (column for config in operator.socs for column in config.columns()):
        for tensors, cells in (
            (prototype.inputs, column.inputs),
            (prototype.outputs, column.outputs),
        ):
            for tensor, cell in zip(tensors, cells, strict=False):
                if cell.dtype and tensor in prototype.results:
                    dtypes[tensor.name].add(cell.dtype)
    return dtypes
