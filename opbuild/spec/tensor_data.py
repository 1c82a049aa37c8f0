"""Reads where a test input's data comes from."""

import math
from typing import Any

from opbuild.expr.values import MAX_RANK
from opbuild.model.cases import DEFAULT_SHARE, Shape, TensorData
from opbuild.spec.kernels import read_file_name
from opbuild.spec.node import Node, value_of
from opbuild.spec.reading import Reading

MAX_ELEMENTS = 2**28

_OF_RANDOM_DATA = {"mix", "share", "scale", "sorted", "distinct"}


def read_tensor_data(
    reading: Reading, folder: str, node: Node, *, needs_shape: bool = True
) -> TensorData:
    fields = node.fields()
    lacks_shape = needs_shape and not fields.keys() - {"range", "special", *_OF_RANDOM_DATA}
    is_mixed_up = fields.keys() & {"value", "file"} and fields.keys() & _OF_RANDOM_DATA
    if len(fields.keys() & {"range", "value", "file"}) > 1 or lacks_shape or is_mixed_up:
        hint = "give `shape` with an optional `range`, or `value`, or `file`"
        reading.report("bad-value", node.location, "the source of this data is not clear", hint)
        return TensorData(node.location)

    shape = _read_shape(reading, fields["shape"]) if "shape" in fields else None
    if "file" in fields:
        return TensorData(
            node.location, shape, file=read_file_name(reading, folder, fields["file"])
        )
    if "value" in fields:
        return _read_value(reading, fields["value"], shape)
    return TensorData(
        node.location,
        shape,
        range=_read_range(reading, fields["range"]) if "range" in fields else None,
        special=value_of(fields, "special", False),
        mix=(_read_value(reading, fields["mix"], None).value or ()) if "mix" in fields else (),
        share=value_of(fields, "share", DEFAULT_SHARE),
        is_logarithmic=value_of(fields, "scale") == "log",
        is_sorted=value_of(fields, "sorted", False),
        is_distinct=value_of(fields, "distinct", False),
    )


def _read_range(reading: Reading, node: Node) -> tuple[int | float, int | float]:
    low, high = node.value
    if not -math.inf < low <= high < math.inf:
        hint = "write two finite numbers, the lower one first"
        reading.report("bad-value", node.location, "the range is empty or open", hint)
    return low, high


def _read_shape(reading: Reading, node: Node) -> Shape:
    shape = tuple(map(int, node.value))
    if len(shape) > MAX_RANK or math.prod(filter(None, shape)) > MAX_ELEMENTS:
        hint = f"a test tensor has at most {MAX_RANK} dims and {MAX_ELEMENTS:,} elements"
        reading.report("limit", node.location, "this shape is too large to simulate", hint)
    return shape


def _read_value(reading: Reading, node: Node, shape: Shape | None) -> TensorData:
    items: list[Any] = [node.value]
    nesting: list[int] = []
    while items and all(isinstance(i, list) and len(i) == len(items[0]) for i in items):
        nesting.append(len(items[0]))
        items = [inner for item in items for inner in item]

    if not all(isinstance(item, int | float) or item in ("inf", "-inf", "nan") for item in items):
        hint = "write numbers, in rows of equal length"
        reading.report("bad-value", node.location, "the value is not an array of numbers", hint)
    elif shape is not None and nesting and len(items) != math.prod(shape):
        message = f"the value has {len(items)} elements, but the shape has {math.prod(shape)}"
        reading.report("bad-value", node.location, message, "mend one, or leave `shape` out")
    texts = tuple(str(int(item) if isinstance(item, bool) else item) for item in items)
    return TensorData(node.location, tuple(nesting) if shape is None else shape, value=texts)
