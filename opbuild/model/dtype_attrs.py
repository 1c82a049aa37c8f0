"""An attribute that holds dtypes, as the AI Core's compiler knows it: an `int` or a `list_int`.

The information library has no other type for it, and the graph engine reads the node's attribute
by the type that it finds there.
"""

from typing import Any

from msgspec.structs import replace

from opbuild.model.dtypes import DTYPES
from opbuild.model.prototype import Attr

UNDEFINED_DTYPE = 28


def as_integers(attr: Attr) -> Attr:
    """Any other attribute stays as it is."""
    if attr.type not in ("type", "list_type"):
        return attr
    has_no_default = attr.required or (attr.default is None and attr.type == "list_type")
    return replace(
        attr,
        type=attr.type.replace("type", "int"),
        default=None if has_no_default else enumerators(attr.default),
        values=tuple(map(enumerators, attr.values)),
    )


def enumerators(dtypes: Any) -> Any:
    """The ge::DataType of a dtype's name, or of each in a list."""
    if isinstance(dtypes, list | tuple):
        return [enumerators(name) for name in dtypes]
    return UNDEFINED_DTYPE if dtypes is None else DTYPES[dtypes].ge_value
