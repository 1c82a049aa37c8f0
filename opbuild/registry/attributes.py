"""An attribute's value, as CANN stores it."""

import numbers
from collections.abc import Iterable, Mapping
from typing import Any

from opbuild.expr.values import INT64_MAX, INT64_MIN, widen_float32
from opbuild.model.dtype_attrs import enumerators
from opbuild.model.operator import Operator
from opbuild.model.prototype import ATTR_ZEROS, Attr
from opbuild.registry.descriptions import dtype_name


def host_default(attr: Attr) -> Any:
    """What host code reads of an attribute that is not set; None if it reads nothing.

    CANN knows no optional attribute without a default, so such a one is zero or empty.
    """
    if attr.required or "tensor" in attr.type:
        return None
    if attr.default is not None:
        return declared_value(attr.type, attr.default)
    return () if attr.type.startswith("list_") else ATTR_ZEROS.get(attr.type)


def declared_value(attr_type: str, value: Any) -> Any:
    """A value of the model, where JSON can hold an infinity or a NaN only as text."""
    if attr_type == "list_float":
        return tuple(declared_value("float", item) for item in value)
    return stored_value(attr_type, float(value) if attr_type == "float" else value)


def stored_value(attr_type: str, value: Any) -> Any:
    """Lists become tuples and floats lose what a float32 cannot hold. Raises `TypeError`."""
    if attr_type.startswith("list_"):
        if isinstance(value, str) or not isinstance(value, Iterable):
            raise TypeError
        return tuple(stored_value(attr_type.removeprefix("list_"), item) for item in value)
    if attr_type == "tensor":
        return value
    if attr_type == "type":
        return dtype_name(value)
    if hasattr(value, "item"):
        value = value.item()
    if isinstance(value, bool) != (attr_type == "bool"):
        raise TypeError
    if attr_type == "float" and isinstance(value, numbers.Real):
        return widen_float32(float(value))
    if attr_type == "int" and isinstance(value, int) and INT64_MIN <= value <= INT64_MAX:
        return value
    if attr_type == "bool" or (attr_type == "string" and isinstance(value, str)):
        return value
    raise TypeError


def passed_attrs(operator: Operator, values: Mapping[str, Any]) -> dict[str, Any]:
    """The attributes that are set, in order, as CANN hands them to a kernel or to host code."""
    attrs = operator.prototype.attrs if operator.prototype else ()
    given = ((attr, values[attr.name]) for attr in attrs if attr.name in values)
    return {
        attr.name: value if operator.held(attr) is attr else enumerators(value)
        for attr, value in given
    }


def as_lists(value: Any) -> Any:
    return [as_lists(item) for item in value] if isinstance(value, tuple | list) else value
