"""The structs that BEGIN_TILING_DATA_DEF declares."""

from collections.abc import Iterator
from typing import Any

from opbuild.model.record import Record
from opbuild.model.tiling import FieldLayout
from opbuild.native.host.stand_in import text


class StructField(Record, frozen=True):
    name: str
    # As the author wrote it, which may be a name that only the host knows.
    c_type: str
    offset_bytes: int
    # One of these two is set.
    dtype: str | None = None
    struct: "TilingStruct | None" = None
    count: int | None = None  # makes the field an array


class TilingStruct(Record, frozen=True):
    name: str
    size_bytes: int
    fields: tuple[StructField, ...]

    def layout(self) -> tuple[FieldLayout, ...]:
        """Every number in the struct. Those of a nested struct are named `outer.inner`."""
        return tuple(self._flattened("", 0))

    def _flattened(self, prefix: str, start_bytes: int) -> Iterator[FieldLayout]:
        for field in self.fields:
            name, offset_bytes = prefix + field.name, start_bytes + field.offset_bytes
            if field.struct is not None:
                yield from field.struct._flattened(f"{name}.", offset_bytes)
            elif field.dtype is not None:
                yield FieldLayout(name, field.dtype, offset_bytes, field.count or 1)


def read_struct(raw: dict[str, Any]) -> TilingStruct:
    fields = tuple(
        StructField(
            text(field["name"]),
            text(field["c_type"]),
            field["offset_bytes"],
            text(field["dtype"]) if "dtype" in field else None,
            read_struct(field["struct"]) if "struct" in field else None,
            field.get("count"),
        )
        for field in raw["fields"]
    )
    return TilingStruct(text(raw["name"]), raw["size_bytes"], fields)
