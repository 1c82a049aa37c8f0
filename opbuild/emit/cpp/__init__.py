"""Generates the host-side C++ of a project. `building` compiles it."""

from opbuild.emit.cpp.libraries import Library, Unit, plan_libraries
from opbuild.emit.cpp.operators import operator_sources
from opbuild.emit.cpp.tiling_structs import kernel_tiling_struct, tiling_struct_name
from opbuild.emit.cpp.tree import (
    HostParts,
    host_libraries,
    host_sources,
    host_tree,
)

__all__ = [
    "HostParts",
    "Library",
    "Unit",
    "host_libraries",
    "host_sources",
    "host_tree",
    "kernel_tiling_struct",
    "operator_sources",
    "plan_libraries",
    "tiling_struct_name",
]
