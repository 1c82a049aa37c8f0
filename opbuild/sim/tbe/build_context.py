"""What a TBE entry function can ask about its build, and where it leaves the kernel."""

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal

from opbuild.model.diagnostic import Finding
from opbuild.model.soc import Chip
from opbuild.sim.kernel import Kernel
from opbuild.sim.source import unsupported

# "static" is a dynamic source compiled for fixed shapes; "pre-static" is the older static path.
OpMode = Literal["pre-static", "static", "dynamic"]


@dataclass
class BuildContext:
    chip: Chip
    op_mode: OpMode = "pre-static"
    compile_info: dict[str, Any] = field(default_factory=dict)
    # Findings that did not stop the build. Every run of the kernel reports them again.
    findings: list[Finding] = field(default_factory=list)
    # `BuildCCE` and `dsl.build` append here.
    kernels: list[Kernel] = field(default_factory=list)
    # The name of the entry function, and what it was given, by parameter name.
    entry: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)
    # What the kernel chose through `set_current_compile_soc_info`, instead of the chip's own.
    chosen_core_type: str | None = None
    chosen_core_count: int | None = None
    # Whatever else a stand-in has to remember until the build ends, under a key of its own.
    state: dict[str, Any] = field(default_factory=dict)

    @property
    def dynamic_source(self) -> bool:
        """Whether the kernel is written for run-time shapes, even if this build fixes them."""
        return self.op_mode != "pre-static"

    @property
    def core_type(self) -> str:
        return self.chosen_core_type or ("VectorCore" if self.chip.split else "AiCore")

    @property
    def core_count(self) -> int:
        return self.chosen_core_count or self.chip.cores


def simulated_chip(context: BuildContext) -> Chip:
    if not context.chip.is_simulated:
        raise unsupported(f"the core of {context.chip.name}")
    return context.chip


class Refusal(RuntimeError):
    """A vendor function rejects its arguments. Kernels and their tests catch RuntimeError."""

    def __init__(self, message: str, code: str = "refused") -> None:
        super().__init__(message)
        self.code = code


class BadArgument(Refusal):
    """The kernel misuses a call. That is a fault, not the kernel's way to turn an input down."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "bad-argument")


current_build: ContextVar[BuildContext] = ContextVar("current_build")
