"""Builds the kernel that an operator selects, with the simulator's front end for its mode."""

from opbuild import sim
from opbuild.model.tiling import TilingData
from opbuild.registry import Instance, Launch
from opbuild.runtime.aicpu_kernels import build_for_aicpu
from opbuild.runtime.ascendc_kernels import build_for_ascendc
from opbuild.runtime.locations import SourceSite
from opbuild.runtime.tbe_kernels import build_tbe_kernel
from opbuild.testing.failure import require_simulated


def prepare_launch(op: Instance, soc: str, site: SourceSite) -> tuple[sim.Kernel, Launch]:
    config = op.resolve(soc).config
    kernel = op.select_kernel(soc)
    chip = op.chips.find(soc)
    if chip is None:
        return build_for_aicpu(op, config, kernel, site), Launch(kernel, TilingData(b""), {})
    require_simulated(chip, kernel.location)
    if kernel.mode == "ascendc":
        # Tiling comes first here: the kernel is compiled against the struct that it fills.
        launch = op.tile(soc)
        return build_for_ascendc(op, config, launch, site, chip), launch
    entry = site.entry(op.operator, config)
    built = build_tbe_kernel(op, entry, kernel, site.kernel_file(config, kernel), chip)
    return built, op.tile(soc, built.compile_info)
