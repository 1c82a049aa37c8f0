"""Runs Ascend C kernels: the host's compiler builds them, and the machine runs their calls.

`api` is the table of calls. Each entry is a C++ signature and the Python that stands behind it;
`compile` prints the signatures, and `serving` serves the calls while a kernel runs. To add a call,
declare it in a module of `api`. Its arithmetic and checks belong in the machine.
"""

from opbuild.sim.ascendc.compile.build import build_ascendc_kernel, compile_for_every_key
from opbuild.sim.ascendc.compile.source import KernelSource, Scalar
from opbuild.sim.ascendc.compile.tiling_header import TilingHeader
from opbuild.sim.ascendc.kernel import AscendcKernel
from opbuild.sim.ascendc.serving.launching import Parameter

__all__ = [
    "AscendcKernel",
    "KernelSource",
    "Parameter",
    "Scalar",
    "TilingHeader",
    "build_ascendc_kernel",
    "compile_for_every_key",
]
