"""Builds the kernel that an operator selects, with the simulator's front end for its mode."""

from opbuild import sim
from opbuild.model.tiling import TilingData
from opbuild.registry import Instance, Launch
from opbuild.runtime.aicpu_kernels import build_for_aicpu
from opbuild.runtime.ascendc_kernels import build_for_ascendc
from opbuild.runtime.errors import require_simulated
from opbuild.runtime.source_tree import SourceTree
from opbuild.runtime.tbe_kernels import build_for_tbe


def build_and_tile(op: Instance, soc: str, files: SourceTree) -> tuple[sim.Kernel, Launch]:
    config = op.resolve(soc).config
    kernel = op.select_kernel(soc)
    chip = op.chips.find(soc)
    if chip is None:
        return build_for_aicpu(op, config, kernel, files), Launch(kernel, TilingData(b""), {})
    require_simulated(chip, kernel.location)
    if kernel.mode == "ascendc":
        # Tiling comes first here: the kernel is compiled against the struct that it fills.
        launch = op.tile(soc)
        return build_for_ascendc(op, config, launch, files, chip), launch
    built = build_for_tbe(op, config, kernel, files, chip)
    return built, op.tile(soc, built.compile_info)
