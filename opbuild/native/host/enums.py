"""The numbers by which CANN's C++ knows dtypes and formats."""

from opbuild.model.dtype_attrs import UNDEFINED_DTYPE
from opbuild.model.dtypes import DTYPES
from opbuild.model.formats import FORMATS

_DTYPE_NAMES = {dtype.ge_value: name for name, dtype in DTYPES.items()}
_FORMAT_NUMBERS = {name: number for number, name in enumerate(FORMATS)}


def dtype_number(name: str | None) -> int:
    return UNDEFINED_DTYPE if name is None else DTYPES[name].ge_value


def dtype_name(number: int) -> str | None:
    """None for DT_UNDEFINED, and for a dtype that opbuild does not have."""
    return _DTYPE_NAMES.get(number)


def format_number(name: str) -> int:
    return _FORMAT_NUMBERS[name]


def format_name(number: int) -> str:
    primary = number & 0xFF
    return FORMATS[primary] if primary < len(FORMATS) else "RESERVED"
