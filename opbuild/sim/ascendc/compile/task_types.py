"""Which cores a kernel runs on.

The vendor's order holds: the type in the lists of template arguments, then KERNEL_TASK_TYPE for
the tiling key, then KERNEL_TASK_TYPE_DEFAULT, and else what the kernel uses.
"""

from typing import NamedTuple

from opbuild.model.soc import Chip
from opbuild.sim.ascendc.bridge import table
from opbuild.sim.ascendc.compile.facts import FactKind, Facts
from opbuild.sim.ascendc.serving.launching import Block
from opbuild.sim.machine.faults import Fault

_VECTOR_ONLY = ("KERNEL_TYPE_AIV_ONLY", "KERNEL_TYPE_MIX_AIV_1_0")
_CUBE_ONLY = ("KERNEL_TYPE_AIC_ONLY", "KERNEL_TYPE_MIX_AIC_1_0")
# The vector cores in each block.
_MIXED = {"KERNEL_TYPE_MIX_AIC_1_1": 1, "KERNEL_TYPE_MIX_AIC_1_2": 2}
# The values of the ASCENDC_TPL_ macros, in the order of KernelMetaType.
_TEMPLATE_NUMBERS = (0, 1, *range(4, 12))


class TaskType(NamedTuple):
    # None if the kernel states no type that applies to the chip.
    name: str | None
    is_split: bool

    @classmethod
    def of(cls, facts: Facts, chip: Chip, key: int, from_template: int | None) -> "TaskType":
        names = table.enumerations["KernelMetaType"].members
        stated = facts.get(FactKind.TASK_TYPE_OF_KEY, key) or facts.get(FactKind.DEFAULT_TASK_TYPE)
        if from_template in _TEMPLATE_NUMBERS:
            name = names[_TEMPLATE_NUMBERS.index(from_template)]
        else:
            name = dict(enumerate(names)).get(stated.value, "") if stated else ""
        # The vendor's compiler ignores a type that is meant for the other kind of chip.
        is_for_split = name in (*_VECTOR_ONLY, *_CUBE_ONLY, *_MIXED)
        return cls(name if name and is_for_split == chip.split else None, chip.split)

    def may_be_cube_only(self, facts: Facts) -> bool:
        return self.is_split and FactKind.CUBE_ONLY in facts and self.name not in _VECTOR_ONLY

    def block(self, facts: Facts, is_cube: bool) -> Block:
        """The cores that run in each block. Raises Fault for a mix that is not modelled.

        Beside vector cores, a cube core is modelled only as the server behind a Matmul object.
        """
        if not self.is_split:
            ratio, is_modelled = 1, self.name != "KERNEL_TYPE_MIX_VECTOR_CORE"
        elif is_cube:
            ratio, is_modelled = 1, self.name in (None, *_CUBE_ONLY)
        elif FactKind.REGISTERS_MATMUL in facts:
            ratio, is_modelled = _MIXED.get(self.name or "", 2), self.name in (None, *_MIXED)
        else:
            ratio, is_modelled = 1, self.name not in ("KERNEL_TYPE_MIX_AIC_1_2", *_CUBE_ONLY)
        if not is_modelled:
            raise Fault("unsupported", f"{self.name} is not modelled for this kernel")
        is_mixed = self.name in _MIXED or (FactKind.REGISTERS_MATMUL in facts and not is_cube)
        return Block(ratio, is_mixed)
