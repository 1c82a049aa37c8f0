"""Chooses an operator's host sources for one SoC, as its repository's build does."""

import posixpath
from collections.abc import Iterable
from typing import NamedTuple

from opbuild.importers.cpp_files import CppFiles, Registration
from opbuild.importers.file_names import project_of
from opbuild.model.architectures import ARCHITECTURE, architectures_of
from opbuild.model.operator import SOURCE_SUFFIXES

# The build takes every source whose name has one of these.
_ALWAYS_BUILT = ("tiling", "infershape")
_HOST_FOLDERS = ("op_host", "op_graph", "framework")
# Another operator's op_host may register these, since all of them go into one library.
_ROLES_IN_SIBLINGS = ("tiling", "infer")


class Unit(NamedTuple):
    """One operator of a project."""

    op_type: str
    project: str
    registrations: list[Registration]
    # The sources of op_host that register nothing. With several operators there, only includes
    # say whose they are.
    helpers: list[str]

    def files_of(self, role: str) -> list[str]:
        return list(dict.fromkeys(each.file for each in self.registrations if each.role == role))

    def without(self, files: Iterable[str]) -> "Unit":
        dropped = set(files)
        return self._replace(
            registrations=[each for each in self.registrations if each.file not in dropped],
            helpers=[file for file in self.helpers if file not in dropped],
        )


def find_units(cpp: CppFiles) -> list[Unit]:
    units = []
    for op_type, registrations in cpp.by_operator.items():
        projects = (project_of(file) for file, role in registrations if role == "opdef")
        defining = dict.fromkeys(each for each in projects if each is not None)
        in_siblings = [
            each
            for each in registrations
            if each.role in _ROLES_IN_SIBLINGS and project_of(each.file) not in (None, *defining)
        ]
        for project in defining:
            # Not op_api or op_kernel_aicpu, which go into other libraries.
            folders = tuple(posixpath.join(project, f"{name}/") for name in _HOST_FOLDERS)
            own = [each for each in registrations if each.file.startswith(folders)]
            own_roles = {each.role for each in own if not _architecture(each.file)}
            own += [each for each in in_siblings if each.role not in own_roles]
            is_alone = len(cpp.types_defined_in(project)) == 1
            helpers = [f for f in cpp.host_sources(project) if is_alone and not cpp.registers(f)]
            units.append(_with_one_inference(Unit(op_type, project, own, helpers)))
    return units


def _with_one_inference(unit: Unit) -> Unit:
    """op_graph goes into another library than op_host, so both may register InferShape."""
    inferring = unit.files_of("infer")
    in_graph = [file for file in inferring if project_of(file, "graph") is not None]
    return unit.without(in_graph) if len(in_graph) < len(inferring) else unit


def tiling_functions(cpp: CppFiles, unit: Unit) -> list[str]:
    return [file for file in unit.files_of("tiling") if unit.op_type in cpp.outline(file).tiles]


def own_architectures(cpp: CppFiles, unit: Unit, soc: str, stated: str | None) -> tuple[str, ...]:
    """`stated` is the tiling folder that the build names for the SoC."""
    choices = architectures_of(soc)
    present = set(map(_architecture, unit.files_of("tiling")))
    usual = next((names for names in choices if not present.isdisjoint(names)), choices[-1])
    own = (stated,) if stated and ARCHITECTURE.fullmatch(stated) else usual
    functions = tiling_functions(cpp, unit)
    # A file of op_host itself is built for every SoC, whatever its name says.
    is_untiled = all(_architecture(file) not in ("", *own) for file in functions)
    named = (_architecture(f) for f in functions if not _architecture(posixpath.dirname(f)))
    return (*own, *named) if is_untiled else own


def foreign_files(files: Iterable[str], architectures: tuple[str, ...]) -> list[str]:
    return [file for file in files if _architecture(file) not in ("", *architectures)]


def needed_files(cpp: CppFiles, unit: Unit) -> list[str]:
    """Those that verify, infer and tile. The linker says which others they need."""
    registering = (
        file
        for file, role in unit.registrations
        if role in ("opdef", "infer", "tiling")
        or (role in ("proto", "other") and not cpp.outline(file).is_api_code)
    )
    helpers = (f for f in unit.helpers if any(w in posixpath.basename(f) for w in _ALWAYS_BUILT))
    return [f for f in dict.fromkeys((*registering, *helpers)) if f.endswith(SOURCE_SUFFIXES)]


def _architecture(file: str) -> str:
    """What lies above op_host says nothing."""
    inner = file.rpartition("op_host/")[2]
    if "regbase" in posixpath.basename(inner):
        # The vendor's word for the registers of Ascend 950.
        return "arch35"
    found = ARCHITECTURE.search(inner)
    return found[0] if found else ""
