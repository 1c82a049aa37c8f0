"""The ways in which a run of an operator ends early, and the findings that report them."""

from opbuild.model.diagnostic import Finding, Location, UserError
from opbuild.model.soc import Chip
from opbuild.registry import OperatorError
from opbuild.runtime.failure import RunFailure, error_at
from opbuild.sim import KernelError, Unsupported

# `OperatorError` is a `UserError`. Any other exception is a bug of opbuild's.
EARLY_ENDS = (Unsupported, RunFailure, KernelError, UserError, MemoryError)
# How an operator that has passed verification says that this SoC does not take its inputs.
SOC_REFUSALS = ("unsupported-", "no-kernel", "check-failed")


def findings_in(error: BaseException, fallback: Location) -> tuple[Finding, ...]:
    """`error` is one of `EARLY_ENDS`."""
    if isinstance(error, Unsupported | RunFailure):
        return (error.finding,)
    if isinstance(error, KernelError):
        return error.findings
    if isinstance(error, OperatorError):
        return (error_at(error.code, error.location or fallback, error.message),)
    if isinstance(error, UserError):
        # Such as a missing compiler, which says what to install.
        return (error_at("unsupported", fallback, str(error)),)
    return (error_at("crash", fallback, "the run needs more memory than it may have"),)


def not_modelled(at: Location, message: str) -> Unsupported:
    return Unsupported(error_at("unsupported", at, message))


def require_simulated(chip: Chip, at: Location) -> None:
    if chip.instruction_set is None:
        raise not_modelled(at, f"the core of {chip.name} is not modelled")
