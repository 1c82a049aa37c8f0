"""Runs an operator's host C++ (prototype, inference, tiling) against stand-in headers."""

from opbuild.native.host.definition import CoreConfig, OpDefinition, Param, info_entry
from opbuild.native.host.library import HostLibrary, build_host, sources_using
from opbuild.native.host.records import (
    HandleSpec,
    HostError,
    Inferred,
    Launch,
    Node,
    Port,
    TensorSpec,
)
from opbuild.native.host.registered import HostOperator, PortDeclaration
from opbuild.native.host.spare_sources import Spares
from opbuild.native.host.tiling_structs import StructField, TilingStruct

__all__ = [
    "CoreConfig",
    "HandleSpec",
    "HostError",
    "HostLibrary",
    "HostOperator",
    "Inferred",
    "Launch",
    "Node",
    "OpDefinition",
    "Param",
    "Port",
    "PortDeclaration",
    "Spares",
    "StructField",
    "TensorSpec",
    "TilingStruct",
    "build_host",
    "info_entry",
    "sources_using",
]
