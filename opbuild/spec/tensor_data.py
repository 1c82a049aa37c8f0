"""Reads where a test input's data comes from, and how exact a result must be."""

import math
from typing import Any

from opbuild.expr.values import MAX_RANK
from opbuild.model.cases import Shape, TensorData
from opbuild.model.dtypes import DTYPES
from opbuild.spec.kernels import read_file_name
from opbuild.spec.node import Node, value_of
from opbuild.spec.reading import Reading
from opbuild.spec.vocabulary import read_dtype

MAX_ELEMENTS = 2**28


def read_tensor_data(
    reading: Reading, folder: str, node: Node, *, needs_shape: bool = True
) -> TensorData:
    fields = node.fields()
    lacks_shape = needs_shape and not fields.keys() - {"range", "special"}
    if len(fields.keys() & {"range", "value", "file"}) > 1 or lacks_shape:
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
    special = value_of(fields, "special", False)
    if "range" not in fields:
        return TensorData(node.location, shape, special=special)
    low, high = fields["range"].value
    if not -math.inf < low <= high < math.inf:
        hint = "write two finite numbers, the lower one first"
        reading.report("bad-value", fields["range"].location, "the range is empty or open", hint)
    return TensorData(node.location, shape, range=(low, high), special=special)


def read_tolerance(reading: Reading, node: Node | None) -> dict[str, float]:
    """A single number applies to every float type, and leaves integers exact."""
    if node is None:
        return {}
    if not node.is_mapping:
        floats = [name for name, dtype in DTYPES.items() if dtype.kind in ("float", "complex")]
        return dict.fromkeys(floats, float(node.value))
    return {
        read_dtype(reading, word, item.key_location): float(item.value)
        for word, item in node.fields().items()
    }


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
