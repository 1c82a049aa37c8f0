"""The structs that a kernel reads its tiling data through, which it never declares itself."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from opbuild.native.host.tiling_structs import StructField, TilingStruct
from opbuild.sim.ascendc.compile.header import c_type

# kernel_tiling.h declares these.
_LIBRARY_STRUCTS = (
    *("TCubeTiling", "SoftMaxTiling", "LogSoftMaxTiling", "TopkTiling", "RmsNormTiling"),
    *("LayerNormTiling", "LayerNormSeparateTiling", "DeepNormTiling", "LayerNormGradTiling"),
    *("LayerNormGradBetaTiling", "PadTiling", "UnPadTiling", "ConfusionTransposeTiling"),
)


@dataclass(frozen=True)
class TilingHeader:
    declarations: str = ""
    # The struct behind GET_TILING_DATA, unless the kernel names one with REGISTER_TILING_DEFAULT.
    default: str | None = None

    def renaming(self, names: Collection[str]) -> "TilingHeader":
        """For a kernel that has its own struct of such a name."""
        declarations, default = self.declarations, self.default
        for name in names:
            declarations = re.sub(rf"\b{name}\b", f"OpbuildHost{name}", declarations)
        return TilingHeader(declarations, f"OpbuildHost{default}" if default in names else default)

    def declares(self, name: str) -> bool:
        return f" {name} {{\n" in self.declarations

    @classmethod
    def of(
        cls, default: TilingStruct | None, others: Iterable[TilingStruct] = ()
    ) -> "TilingHeader":
        """From the structs that hand-written host code has registered."""
        declared: dict[str, str] = {}
        for struct in filter(None, (default, *others)):
            _declare(struct, declared)
        return cls("".join(declared.values()), default.name if default else None)


def _declare(struct: TilingStruct, declared: dict[str, str]) -> None:
    if struct.name in declared or struct.name in _LIBRARY_STRUCTS:
        return
    for field in struct.fields:
        if field.struct is not None:
            _declare(field.struct, declared)
    members = "".join(f"  {_member(field)};\n" for field in struct.fields)
    declared[struct.name] = f"struct alignas(8) {struct.name} {{\n{members}}};\n"


def _member(field: StructField) -> str:
    if field.struct is not None:
        return f"alignas(8) {field.struct.name} {field.name}"
    length = "" if field.count is None else f"[{field.count}]"
    return f"{c_type(field.dtype or '')} {field.name}{length}"
