"""Attribute values on their way to C++ and back."""

import operator
import struct
from typing import Any

from opbuild.model.dtypes import canonical_dtype
from opbuild.native.host.enums import dtype_name, dtype_number
from opbuild.native.host.stand_in import text

_INT64_VALUES = range(-(2**63), 2**63)


def guess_type(value: Any) -> str:
    """The attribute type of a Python value. An empty list is taken to hold ints."""
    if isinstance(value, list | tuple):
        types = {guess_type(item) for item in value}
        return "list_" + ("float" if "float" in types else min(types, default="int"))
    for python_type, name in ((bool, "bool"), (str, "string"), (float, "float")):
        if isinstance(value, python_type):
            return name
    return "int"


def encode_attr(attr_type: str, value: Any) -> Any:
    """Raises TypeError or ValueError for a value that the type cannot hold."""
    if attr_type.startswith("list_"):
        if isinstance(value, str):
            raise TypeError("a string is no list")
        return [encode_attr(attr_type.removeprefix("list_"), item) for item in value]
    if attr_type == "type" and type(value) is int:
        return value
    if (attr_type in ("string", "type")) != isinstance(value, str):
        raise TypeError(f"{value!r} is no {attr_type}")
    match attr_type:
        case "int" if operator.index(value) in _INT64_VALUES:
            return operator.index(value)
        case "float":
            return float(value)
        case "bool":
            return bool(value)
        case "string":
            return value
        case "type" if name := canonical_dtype(value):
            return dtype_number(name)
    raise ValueError(f"{value!r} is no {attr_type}")


def decode_attr(attr_type: str, value: Any) -> Any:
    if value is None:
        return None
    if attr_type.startswith("list_"):
        return [decode_attr(attr_type.removeprefix("list_"), item) for item in value]
    match attr_type:
        case "string":
            return text(value)
        case "type":
            return dtype_name(value)
        case "float":
            return _as_written(value)
    return value


def _as_written(single: float) -> float:
    """The shortest decimal that gives this float32: 0.1, not 0.10000000149."""
    bits = struct.pack("f", single)
    candidates = (float(f"{single:.{digits}g}") for digits in range(1, 10))
    return next((number for number in candidates if struct.pack("f", number) == bits), single)
