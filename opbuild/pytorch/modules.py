"""The Python side of the device "npu": torch.npu, torch_npu, and the binding's own names."""

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

import pytest
import torch

from opbuild.pytorch.simulator import Simulator

# They change nothing that a test could see here.
_WITHOUT_EFFECT = (
    *("init", "set_device", "synchronize", "empty_cache", "set_compile_mode", "set_option"),
    *("reset_peak_memory_stats", "manual_seed_all"),
)


def install(simulator: Simulator) -> None:
    if "torch_npu" in sys.modules:
        raise pytest.UsageError(
            "torch_npu is loaded, and --opbuild stands in for it; "
            "set TORCH_DEVICE_BACKEND_AUTOLOAD=0, or use an environment without it"
        )
    torch.utils.rename_privateuse1_backend("npu")
    library = simulator.load_library()
    device = _device_module(SimpleNamespace(**library.properties))
    torch._register_device_module("npu", device)
    torch.utils.generate_methods_for_privateuse1_backend()
    sys.modules["torch_npu.npu"] = device
    sys.modules["torch_npu"] = _module("torch_npu", npu=device, __getattr__=_vendors_operator)
    _stand_for(library.stands_for)


def missing_name(error: BaseException | None) -> str | None:
    """What the real torch_npu may have, if that is why a test failed."""
    if isinstance(error, AttributeError):
        owners = {name: sys.modules[name] for name in ("torch_npu", "torch.npu")}
        owners["torch.ops.npu"] = torch.ops.npu
        found = (f"{name}.{error.name}" for name, owner in owners.items() if error.obj is owner)
        return next(found, None)
    if isinstance(error, ImportError) and (error.name or "").split(".")[0] == "torch_npu":
        return error.name
    return None


def _device_module(properties: SimpleNamespace) -> ModuleType:
    return _module(
        "torch_npu.npu",
        **dict.fromkeys(_WITHOUT_EFFECT, lambda *_, **__: None),
        is_available=lambda: True,
        is_initialized=lambda: True,
        _is_in_bad_fork=lambda: False,
        device_count=lambda: 1,
        current_device=lambda: 0,
        get_device_name=lambda device=None: properties.name,
        get_device_properties=lambda device=None: properties,
        # Random numbers come from the CPU's generator.
        manual_seed=torch.default_generator.manual_seed,
        get_rng_state=lambda device=None: torch.get_rng_state(),
        set_rng_state=lambda state, device=None: torch.set_rng_state(state),
        config=SimpleNamespace(allow_internal_format=False),
    )


def _vendors_operator(name: str) -> Callable[..., NoReturn]:
    if not name.lstrip("_").startswith("npu_"):
        raise AttributeError(f"opbuild's torch_npu has no {name}")

    # A test that expects an error cannot catch this.
    def skip(*_: Any, **__: Any) -> NoReturn:
        __tracebackhide__ = True
        pytest.skip(f"torch_npu.{name} is not modelled", allow_module_level=True)

    return skip


def _stand_for(names: list[str]) -> None:
    """The binding is loaded already, so its module is empty, and its file need not exist."""
    for name in names:
        if not name.endswith(".so"):
            sys.modules[name] = _module(name)
    load_library = torch.ops.load_library

    def load_other_library(path: str) -> None:
        if Path(path).name not in names:
            load_library(path)

    torch.ops.load_library = load_other_library


def _module(name: str, /, **members: Any) -> ModuleType:
    module = ModuleType(name)
    vars(module).update(members, __spec__=ModuleSpec(name, None), __path__=[])
    return module
