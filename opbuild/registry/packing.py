"""Tiling values to the bytes that a kernel reads."""

import math
import struct
from collections.abc import Sequence

from opbuild.expr.values import ExpressionError, Value
from opbuild.model.dtypes import DTYPES
from opbuild.model.tiling import TilingField

_STRUCT_CODES = {
    "int8": "b",
    "int16": "h",
    "int32": "i",
    "int64": "q",
    "bool": "B",
    "uint8": "B",
    "uint16": "H",
    "uint32": "I",
    "uint64": "Q",
    "float16": "e",
    "float32": "f",
    "float64": "d",
}
_BFLOAT16_DIGITS = 8
_BFLOAT16_MIN_EXPONENT = -125


def pack_field(field: TilingField, value: Value) -> tuple[bytes, Value]:
    """The field's bytes, and the value that they hold. A short array is filled with zeros."""
    if field.count is None:
        return _pack(field, value)
    if len(value) > field.count:
        message = f"{field.name} holds {field.count} values, but got {len(value)}"
        raise ExpressionError("bad-tiling", message)
    elements: Sequence[Value] = (*value, *(0,) * (field.count - len(value)))
    packed = [_pack(field, element) for element in elements]
    return b"".join(data for data, _ in packed), [stored for _, stored in packed]


def _pack(field: TilingField, number: float) -> tuple[bytes, float]:
    try:
        if field.dtype == "bool" and number not in (0, 1):
            raise OverflowError
        if field.dtype == "bfloat16":
            rounded = _round_to_bfloat16(number)
            return struct.pack("<f", rounded)[2:], rounded
        code = "<" + _STRUCT_CODES[field.dtype]
        # A NaN's sign depends on the processor that made it.
        data = struct.pack(code, math.nan if math.isnan(number) else number)
        return data, struct.unpack(code, data)[0]
    except (OverflowError, struct.error):
        shown = f"{number:.9g}" if DTYPES[field.dtype].kind == "float" else number
        raise ExpressionError(
            "bad-tiling", f"{field.name} is {shown}, beyond {field.dtype}"
        ) from None


def _round_to_bfloat16(number: float) -> float:
    if not math.isfinite(number):
        return math.nan if math.isnan(number) else number
    unit = max(math.frexp(number)[1], _BFLOAT16_MIN_EXPONENT) - _BFLOAT16_DIGITS
    return math.copysign(math.ldexp(round(math.ldexp(number, -unit)), unit), number)
