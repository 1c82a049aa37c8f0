"""A project's directly launched kernels, which a program reaches with ACLRT_LAUNCH_KERNEL."""

import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from opbuild.model.soc import Chip
from opbuild.native.cache import compile_cache
from opbuild.programs.faults import Refused
from opbuild.runtime.ascendc_kernels import kernel_source
from opbuild.runtime.source_tree import SourceTree
from opbuild.sim.ascendc import (
    AscendcKernel,
    KernelSource,
    Scalar,
    TilingHeader,
    build_ascendc_kernel,
)
from opbuild.sim.ascendc.chips import reserved_workspace_bytes
from opbuild.spec.project import read_project

# A pointer comes in a list of its own.
Argument = int | float | list[int]

HEADER_NAME = re.compile(r"aclrtlaunch_(\w+)\.h")
_HEADER = """#pragma once
#include <opbuild/named_launches.h>
template <typename... Values>
uint32_t aclrtlaunch_{name}(uint32_t blocks, aclrtStream stream, Values... values) {{
  return opbuild::LaunchNamed("{name}", blocks, stream, {{values...}});
}}
"""
# A project may keep its own copy of what the vendor's build generates.
_DECLARATION = re.compile(r'extern\s+"C"\s+uint32_t\s+aclrtlaunch_(\w+)\(([\w\s,*]+)\)\s*;')
_PLAIN_PARAMETER = re.compile(
    r"\s*(?:const\s+)?(?:void|u?int\d*(?:_t)?|float|bool|aclrtStream)[\s*]+\w+\s*"
)
_DEFINITION = """extern "C" uint32_t aclrtlaunch_{name}({parameters}) {{
  return opbuild::LaunchNamed("{name}", {blocks}, {stream}, {{{values}}});
}}
"""
# A macro may paste more to the name.
_ENTRY = re.compile(r"__global__[^;{}]*?\bvoid[\s\\]+(\w+)[\s\\]*(##)?")
_FORMS = {int: ("int64", "q"), float: ("float64", "d"), list: ("pointer", "Q")}


def launch_header(file_name: str) -> str | None:
    name = HEADER_NAME.fullmatch(file_name)
    return _HEADER.format(name=name[1]) if name else None


def launch_definitions(code: str) -> str:
    """For the launch functions that `code` declares itself, with built-in types."""
    definitions = ["#include <opbuild/named_launches.h>\n"]
    for name, parameters in dict(_DECLARATION.findall(code)).items():
        names = re.findall(r"(\w+)\s*(?:,|$)", parameters)
        if len(names) > 2 and all(map(_PLAIN_PARAMETER.fullmatch, parameters.split(","))):
            blocks, stream, values = names[0], names[1], ", ".join(names[2:])
            definitions.append(
                _DEFINITION.format(
                    name=name, parameters=parameters, blocks=blocks, stream=stream, values=values
                )
            )
    return "".join(definitions)


class DirectKernels:
    def __init__(self, root: Path | None, soc: str, chip: Chip) -> None:
        self._root = root
        self._soc = soc
        self._chip = chip
        self._built: dict[tuple[str, tuple[Scalar, ...]], tuple[AscendcKernel, KernelSource]] = {}

    @cached_property
    def sources(self) -> list[KernelSource]:
        return list(self._read(self._root)) if self._root else []

    def prepare(self, name: str, arguments: Sequence[Argument]) -> tuple[AscendcKernel, bytes]:
        """Gives the kernel, and the arguments as it reads them."""
        forms = [_FORMS[type(each)] for each in arguments]
        scalars = tuple(Scalar(dtype, 8 * number) for number, (dtype, _) in enumerate(forms))
        if (name, scalars) not in self._built:
            source = replace(self._defining(name), entry=name, arguments=scalars)
            cache = compile_cache(self._root or Path.cwd())
            self._built[name, scalars] = build_ascendc_kernel(cache, source, self._chip), source
        kernel, source = self._built[name, scalars]
        values = [each[0] if isinstance(each, list) else each for each in arguments]
        # With this macro, the vendor's build gives the kernel what follows the system's workspace.
        if "#define HAVE_WORKSPACE " in source.macros:
            position = len(values) - 1 - ("#define HAVE_TILING " in source.macros)
            if position >= 0 and values[position]:
                values[position] += reserved_workspace_bytes(self._chip)
        return kernel, struct.pack("<" + "".join(code for _, code in forms), *values)

    def _read(self, root: Path) -> Iterator[KernelSource]:
        project, files = read_project(root)[0], SourceTree(root)
        family = project.settings.chip_table().canonical(self._soc) or self._soc
        for config in filter(None, (each.config_for(family) for each in project.operators)):
            for kernel in (each for each in config.kernels if each.args is not None):
                cann = project.settings.cann
                yield kernel_source(files, config, kernel, (), (), TilingHeader(), cann)

    def _defining(self, name: str) -> KernelSource:
        by_start: dict[str, KernelSource] = {}
        for source in self.sources:
            for start, is_pasted in _ENTRY.findall(source.file.read_text(errors="replace")):
                if start == name or (is_pasted and name.startswith(start)):
                    by_start[start] = source
        if not by_start:
            message = f"the project has no directly launched kernel named {name}"
            raise Refused("unsupported", message)
        return by_start[max(by_start, key=len)]
