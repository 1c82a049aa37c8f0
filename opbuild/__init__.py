"""Build, test and package Ascend (CANN) custom operators with no toolkit and no NPU."""

TYPE_CHECKING = False  # importing `typing` would cost more than all of this module
if TYPE_CHECKING:
    from opbuild.calling import load
    from opbuild.registry import OperatorError, Registry, TensorDesc
    from opbuild.sim import KernelError, Unsupported

__all__ = ["KernelError", "OperatorError", "Registry", "TensorDesc", "Unsupported", "load"]

_PACKAGES = {"KernelError": "sim", "Unsupported": "sim", "load": "calling"}


def __dir__() -> list[str]:
    return [*globals(), *__all__]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'opbuild' has no attribute '{name}'")
    from importlib import import_module

    return getattr(import_module(f"opbuild.{_PACKAGES.get(name, 'registry')}"), name)
