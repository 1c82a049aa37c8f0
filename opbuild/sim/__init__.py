"""A checking CPU simulator for Ascend kernels."""

from opbuild.sim.kernel import Kernel, KernelError, Result, Unsupported
from opbuild.sim.tbe.build import build_kernel, tbe_environment
from opbuild.sim.tbe.build_context import BuildContext, OpMode
from opbuild.sim.tbe.queries import Support, TensorChoices, check_supported, op_select_format

__all__ = [
    "BuildContext",
    "Kernel",
    "KernelError",
    "OpMode",
    "Result",
    "Support",
    "TensorChoices",
    "Unsupported",
    "build_kernel",
    "check_supported",
    "op_select_format",
    "tbe_environment",
]
