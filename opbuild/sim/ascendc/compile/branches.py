"""Chooses between the code that a kernel has for the device and for the vendor's CPU debugging."""

import dataclasses
from collections.abc import Callable
from typing import TypeVar

from opbuild.model.diagnostic import Finding
from opbuild.sim.ascendc.compile.source import KernelSource
from opbuild.sim.kernel import KernelError, Unsupported

Built = TypeVar("Built")

_DEBUG_MACROS = ("ASCENDC_CPU_DEBUG", "__CCE_KT_TEST__")


def in_either_branch(
    build: Callable[[KernelSource], Built], source: KernelSource
) -> tuple[Built, tuple[Finding, ...]]:
    """The device's code comes first. A note says when only the debugging code compiles."""
    try:
        return build(source), ()
    except (KernelError, Unsupported) as error:
        for_device = error
    macros = "".join(f"#define {name} 1\n" for name in _DEBUG_MACROS) + source.macros
    try:
        built = build(dataclasses.replace(source, macros=macros))
    except (KernelError, Unsupported):
        raise for_device from None
    first = for_device.finding if isinstance(for_device, Unsupported) else for_device.findings[0]
    message = (
        "the kernel is tested with ASCENDC_CPU_DEBUG and __CCE_KT_TEST__ defined, since its code "
        f"for the device does not compile here: {first.message}"
    )
    return built, (Finding("cpu-debug", "note", first.file, first.line, message),)
