"""Compiles an operator's C++ for the simulator, and runs none of it but the registrations."""

from pathlib import Path

from opbuild.model.info import Cell, Column
from opbuild.model.operator import Kernel, Operator, SocConfig
from opbuild.model.project import Project
from opbuild.model.prototype import Prototype, Tensor
from opbuild.model.soc import Chip
from opbuild.native import host
from opbuild.native.cache import compile_cache
from opbuild.runtime.aicpu_kernels import compile_aicpu
from opbuild.runtime.ascendc_kernels import declared_tiling_header, kernel_source
from opbuild.runtime.errors import require_simulated
from opbuild.runtime.failure import RunFailure
from opbuild.runtime.host_build import library_of
from opbuild.runtime.reported_shapes import SHAPE_BUFFER
from opbuild.runtime.source_tree import SourceTree
from opbuild.sim import KernelError
from opbuild.sim.ascendc import Parameter, TilingHeader, compile_for_every_key


def compile_host(project: Project, root: Path, operator: Operator, family: str) -> host.HostLibrary:
    """Raises any of `EARLY_ENDS`."""
    try:
        library = library_of(project, root, operator, family)
    except host.HostError as error:
        raise KernelError(*error.findings) from None
    registered = library.operators.get(operator.type)
    if "tiling" in operator.host.provides and not (registered and "tiling" in registered.parts):
        message = f"no source for {family} registers a tiling function for {operator.type}"
        raise RunFailure("not-registered", operator.location, message)
    return library


def compile_kernel(
    project: Project,
    root: Path,
    config: SocConfig,
    kernel: Kernel,
    chip: Chip | None,
    column: Column,
) -> None:
    """For the project's only operator. Raises any of `EARLY_ENDS`."""
    [operator], files = project.operators, SourceTree(root)
    if chip is None:
        compile_aicpu(operator.type, config, kernel, files)
        return
    require_simulated(chip, kernel.location)
    prototype = operator.prototype or Prototype()
    tiling = declared_tiling_header(operator.type, kernel)
    decides_shapes = any(output.max_shape for output in prototype.outputs)
    if "tiling" in operator.host.provides:
        library = compile_host(project, root, operator, config.soc)
        decides_shapes |= bool(library.operators[operator.type].computed_outputs)
        own = library.operators[operator.type].tiling_structs
        default = own.get(None) or next(iter(own.values()), None)
        tiling = TilingHeader.of(default, library.tiling_classes.values())
    inputs = tuple(map(_parameter, prototype.inputs, column.inputs))
    outputs = tuple(map(_parameter, prototype.outputs, column.outputs))
    if decides_shapes:
        outputs += (SHAPE_BUFFER,)
    source = kernel_source(files, config, kernel, inputs, outputs, tiling, project.settings.cann)
    compile_for_every_key(compile_cache(root), source, chip)


def _parameter(tensor: Tensor, cell: Cell) -> Parameter:
    count = 1 if tensor.kind == "dynamic" else None
    return Parameter(tensor.name, cell.dtype, cell.format or "ND", count, None)
