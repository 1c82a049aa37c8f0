"""`te.platform.fusion_manager`, as it behaves while a single operator is built."""

from collections.abc import Callable
from typing import Any

from opbuild.sim.tbe.standins import register as _register


class _FusionManager:
    @property
    def fusion_manager(self) -> "_FusionManager":
        """Kernels reach the manager both as the module and as the object in it."""
        return self

    def register(self, register_name: str) -> Callable[[Any], Any]:
        return _register.register_op_compute(register_name)

    def get_build_cfg(self) -> str:
        return "enable"

    def set_current_op_pattern(self, op_pattern: str) -> None:
        """Patterns and results matter only to fusion."""

    def set_op_res(self, res_op: Any) -> None:
        """See `set_current_op_pattern`."""

    def set_tik_tensor(self, input_tensor: Any, output_tensor: Any) -> None:
        """See `set_current_op_pattern`."""


fusion_manager = _FusionManager()
register = fusion_manager.register
get_build_cfg = fusion_manager.get_build_cfg
set_current_op_pattern = fusion_manager.set_current_op_pattern
set_op_res = fusion_manager.set_op_res
set_tik_tensor = fusion_manager.set_tik_tensor
