"""Element types, under the one name that the rest of opbuild uses for each."""

from functools import lru_cache
from typing import Literal

from opbuild.model.record import Record


class DType(Record, frozen=True):
    name: str
    bits: int  # 0 where elements have no fixed size
    kind: Literal["float", "int", "uint", "bool", "complex", "opaque"]
    ge_name: str  # the enumerator of ge::DataType
    ge_value: int

    @property
    def itemsize(self) -> int:
        """Bytes per element, rounded up for types narrower than a byte."""
        return (self.bits + 7) // 8


# Enumerators are those of graph/types.h. releases.py says which of them a release lacks.
DTYPES: dict[str, DType] = {
    dtype.name: dtype
    for dtype in (
        DType("float16", 16, "float", "DT_FLOAT16", 1),
        DType("bfloat16", 16, "float", "DT_BF16", 27),
        DType("float32", 32, "float", "DT_FLOAT", 0),
        DType("float64", 64, "float", "DT_DOUBLE", 11),
        DType("int2", 2, "int", "DT_INT2", 31),
        DType("int4", 4, "int", "DT_INT4", 29),
        DType("int8", 8, "int", "DT_INT8", 2),
        DType("int16", 16, "int", "DT_INT16", 6),
        DType("int32", 32, "int", "DT_INT32", 3),
        DType("int64", 64, "int", "DT_INT64", 9),
        DType("uint1", 1, "uint", "DT_UINT1", 30),
        DType("uint2", 2, "uint", "DT_UINT2", 32),
        DType("uint8", 8, "uint", "DT_UINT8", 4),
        DType("uint16", 16, "uint", "DT_UINT16", 7),
        DType("uint32", 32, "uint", "DT_UINT32", 8),
        DType("uint64", 64, "uint", "DT_UINT64", 10),
        DType("bool", 8, "bool", "DT_BOOL", 12),
        DType("complex32", 32, "complex", "DT_COMPLEX32", 33),
        DType("complex64", 64, "complex", "DT_COMPLEX64", 16),
        DType("complex128", 128, "complex", "DT_COMPLEX128", 17),
        DType("qint8", 8, "opaque", "DT_QINT8", 18),
        DType("qint16", 16, "opaque", "DT_QINT16", 19),
        DType("qint32", 32, "opaque", "DT_QINT32", 20),
        DType("quint8", 8, "opaque", "DT_QUINT8", 21),
        DType("quint16", 16, "opaque", "DT_QUINT16", 22),
        DType("hifloat8", 8, "opaque", "DT_HIFLOAT8", 34),
        DType("float8_e5m2", 8, "opaque", "DT_FLOAT8_E5M2", 35),
        DType("float8_e4m3fn", 8, "opaque", "DT_FLOAT8_E4M3FN", 36),
        DType("float8_e8m0", 8, "opaque", "DT_FLOAT8_E8M0", 37),
        DType("float6_e3m2", 6, "opaque", "DT_FLOAT6_E3M2", 38),
        DType("float6_e2m3", 6, "opaque", "DT_FLOAT6_E2M3", 39),
        DType("float4_e2m1", 4, "opaque", "DT_FLOAT4_E2M1", 40),
        DType("float4_e1m2", 4, "opaque", "DT_FLOAT4_E1M2", 41),
        DType("hifloat4", 4, "opaque", "DT_HIFLOAT4", 42),
        DType("dual", 40, "opaque", "DT_DUAL", 25),
        DType("dual_sub_int8", 8, "opaque", "DT_DUAL_SUB_INT8", 14),
        DType("dual_sub_uint8", 8, "opaque", "DT_DUAL_SUB_UINT8", 15),
        DType("string", 0, "opaque", "DT_STRING", 13),
        DType("string_ref", 0, "opaque", "DT_STRING_REF", 24),
        DType("resource", 64, "opaque", "DT_RESOURCE", 23),
        DType("variant", 64, "opaque", "DT_VARIANT", 26),
    )
}

_SPELLINGS = {
    **{dtype.ge_name.lower(): name for name, dtype in DTYPES.items()},
    **{f"dt_{name}": name for name in DTYPES},
    **{name: name for name in DTYPES},
    "half": "float16",
    "fp16": "float16",
    "bf16": "bfloat16",
    "float": "float32",
    "fp32": "float32",
    "double": "float64",
    "fp64": "float64",
}


@lru_cache(maxsize=1024)
def canonical_dtype(spelling: str) -> str | None:
    """The key in `DTYPES` for any spelling in use, such as `half`, `fp32` or `DT_FLOAT16`."""
    return _SPELLINGS.get(spelling.lower())


def info_library_dtype(names: str) -> str:
    """How the information library spells a dtype, or a list of them."""
    return names.replace("float64", "double")
