"""Tensor formats, and the shape in which a blocked format stores a tensor."""

from collections.abc import Sequence
from functools import lru_cache

from opbuild.model.dtypes import DTYPES

# In the order of ge::Format, so a position is the enumerator's value.
FORMATS: tuple[str, ...] = (
    *("NCHW", "NHWC", "ND", "NC1HWC0", "FRACTAL_Z", "NC1C0HWPAD", "NHWC1C0", "FSR_NCHW"),
    *("FRACTAL_DECONV", "C1HWNC0", "FRACTAL_DECONV_TRANSPOSE", "FRACTAL_DECONV_SP_STRIDE_TRANS"),
    *("NC1HWC0_C04", "FRACTAL_Z_C04", "CHWN", "FRACTAL_DECONV_SP_STRIDE8_TRANS", "HWCN"),
    *("NC1KHKWHWC0", "BN_WEIGHT", "FILTER_HWCK", "HASHTABLE_LOOKUP_LOOKUPS"),
    *("HASHTABLE_LOOKUP_KEYS", "HASHTABLE_LOOKUP_VALUE", "HASHTABLE_LOOKUP_OUTPUT"),
    *("HASHTABLE_LOOKUP_HITS", "C1HWNCoC0", "MD", "NDHWC", "FRACTAL_ZZ", "FRACTAL_NZ", "NCDHW"),
    *("DHWCN", "NDC1HWC0", "FRACTAL_Z_3D", "CN", "NC", "DHWNC", "FRACTAL_Z_3D_TRANSPOSE"),
    *("FRACTAL_ZN_LSTM", "FRACTAL_Z_G", "RESERVED", "ALL", "NULL", "ND_RNN_BIAS"),
    *("FRACTAL_ZN_RNN", "NYUV", "NYUV_A", "NCL", "FRACTAL_Z_WINO", "C1HWC0"),
    *(f"FRACTAL_NZ_C0_{c0}" for c0 in (16, 32, 2, 4, 8)),
)

# Formats that store a tensor as it is. Except for ND, each letter names an axis.
PLAIN_FORMATS = frozenset(
    {"ND", "NCHW", "NHWC", "HWCN", "CHWN", "NCDHW", "NDHWC", "DHWCN", "DHWNC", "NC", "CN", "NCL"}
)

CUBE_ROWS = 16

_SPELLINGS = {prefix + name.upper(): name for name in FORMATS for prefix in ("", "FORMAT_")}

_DEFAULT_ORIGINS = {
    "NC1HWC0": "NCHW",
    "NC1HWC0_C04": "NCHW",
    "FRACTAL_Z": "NCHW",
    "NDC1HWC0": "NCDHW",
    "FRACTAL_Z_3D": "NCDHW",
}


class LayoutError(ValueError):
    """A shape does not fit its format."""


class UnknownLayout(LayoutError):
    """The rule by which a format arranges elements is not known."""


@lru_cache(maxsize=1024)
def canonical_format(spelling: str) -> str | None:
    return _SPELLINGS.get(spelling.upper())


def default_origin(storage_format: str) -> str:
    """The layout in which authors think of a tensor that is stored in `storage_format`."""
    if storage_format in PLAIN_FORMATS:
        return storage_format
    return _DEFAULT_ORIGINS.get(storage_format, "ND")


def channel_block(dtype: str) -> int:
    """C0: 16 elements, or a whole 32 B block of a type narrower than 16 bits."""
    bits = DTYPES[dtype].bits
    return 256 // bits if 0 < bits < 16 else 16


def storage_shape(
    shape: Sequence[int], origin_format: str, storage_format: str, dtype: str
) -> tuple[int, ...]:
    """The physical shape of a tensor whose dims are all known."""
    if storage_format in (origin_format, "ND"):
        return tuple(shape)
    if storage_format in PLAIN_FORMATS:
        if origin_format == "ND":
            return tuple(shape)
        dims = _named_dims(shape, origin_format, storage_format)
        return tuple(dims[axis] for axis in storage_format)

    c0 = 4 if storage_format == "NC1HWC0_C04" else channel_block(dtype)
    if storage_format == "FRACTAL_NZ":
        *batch, rows, columns = (*(1,) * (2 - len(shape)), *shape)
        return (*batch, _blocks(columns, c0), _blocks(rows, CUBE_ROWS), CUBE_ROWS, c0)
    if storage_format not in _DEFAULT_ORIGINS:
        raise UnknownLayout(f"the layout of {storage_format} is not modelled")

    dims = _named_dims(shape, origin_format, _DEFAULT_ORIGINS[storage_format])
    c1 = _blocks(dims["C"], c0)
    if storage_format.startswith("FRACTAL_Z"):
        fractals = dims.get("D", 1) * c1 * dims["H"] * dims["W"]
        return (fractals, _blocks(dims["N"], CUBE_ROWS), CUBE_ROWS, c0)
    depth = (dims["D"],) if "D" in dims else ()
    return (dims["N"], *depth, c1, dims["H"], dims["W"], c0)


def _named_dims(shape: Sequence[int], origin_format: str, axes: str) -> dict[str, int]:
    if sorted(origin_format) != sorted(axes):
        raise LayoutError(f"origin format {origin_format} does not have the axes {axes}")
    if len(shape) != len(origin_format):
        raise LayoutError(f"{origin_format} has {len(origin_format)} dims, but got {list(shape)}")
    return dict(zip(origin_format, shape, strict=True))


def _blocks(elements: int, block: int) -> int:
    return -(-elements // block)
