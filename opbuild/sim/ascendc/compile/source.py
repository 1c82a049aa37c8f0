"""An author's kernel file, and the macros and declarations that it is compiled with."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from opbuild.model.dtypes import DTYPES
from opbuild.model.releases import NEWEST_RELEASE, Number, release_of
from opbuild.model.soc import Chip
from opbuild.sim.ascendc.chips import chip_constants, chip_macros
from opbuild.sim.ascendc.compile.header import c_type
from opbuild.sim.ascendc.compile.tiling_header import TilingHeader
from opbuild.sim.ascendc.serving.launching import Parameter


class Scalar(NamedTuple):
    """An argument of a direct launch, which lies in the tiling data."""

    dtype: str
    offset_bytes: int


@dataclass(frozen=True)
class KernelSource:
    """Paths are absolute, or relative to the root of the compile cache."""

    file: Path
    entry: str
    inputs: Sequence[Parameter]
    outputs: Sequence[Parameter]
    tiling: TilingHeader = field(default_factory=TilingHeader)
    # It chooses the task type. Only a templated kernel, or one that needs the key at compile time,
    # is compiled for one key.
    tiling_key: int = 0
    # What the host gave GET_TPL_TILING_KEY. Without them, the key is decoded.
    template_arguments: Sequence[int] = ()
    auto_sync: bool = True
    include_dirs: Sequence[Path] = ()
    # The author's #define lines.
    macros: str = ""
    flags: Sequence[str] = ()
    # The kernel gets only the names and overloads of this release.
    cann: Number = NEWEST_RELEASE.number
    # As in `CompileOptions`.
    headers: Sequence[tuple[str, str]] = ()
    helpers: Sequence[Path] = ()
    # For a direct launch. A number is a position among the tensors, the workspace and the tiling.
    # With no arguments, the file is compiled and nothing in it is called.
    arguments: Sequence[int | Scalar] | None = None
    # More text for the precompiled header.
    prefix: str = ""


def prelude(source: KernelSource, chip: Chip, *, fixes_key: bool, is_cube: bool) -> str:
    """The text that comes before the author's file."""
    macros = chip_macros(chip) | dict(_tensor_macros(source))
    if fixes_key:
        macros["TILING_KEY_VAR"] = f"{source.tiling_key}UL"
        macros["TILING_KEY_IS(key)"] = "(TILING_KEY_VAR == (key))"
    if is_cube:
        macros["g_coreType"] = "AscendC::AIC"
    lines = [
        f"#undef {name.partition('(')[0]}\n#define {name} {value}" for name, value in macros.items()
    ]
    lines.append(chip_constants(chip))
    compares = int(release_of(source.cann).clamps_by_comparing)
    lines.append(f"[[gnu::weak]] const bool opbuild::kClampsByComparing = {compares};")
    lines.append(source.tiling.declarations)
    if source.tiling.default:
        lines.append(f"using OpbuildTiling = {source.tiling.default};")
    # Last, since our headers have other local names than the vendor's, which it could hit.
    lines.append(source.macros)
    return "\n".join(lines) + "\n"


def _tensor_macros(source: KernelSource) -> Iterator[tuple[str, str]]:
    names = set()
    for parameter in (*source.inputs, *source.outputs):
        name = parameter.name.upper()
        if parameter.dtype is None or not name.isidentifier():
            continue
        if name in names:
            name += "_REF"
        names.add(name)
        yield f"DTYPE_{name}", c_type(parameter.dtype)
        yield f"ORIG_DTYPE_{name}", DTYPES[parameter.dtype].ge_name
        yield f"FORMAT_{name}", f"FORMAT_{parameter.format}"
