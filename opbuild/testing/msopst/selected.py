"""Adapts the installed entry to one case: its constant inputs, and the kernel's format table."""

import copy
import dataclasses

from msgspec.structs import replace

from opbuild.model.info import Column, InfoEntry
from opbuild.model.operator import Operator, SocConfig
from opbuild.registry import Instance, OperatorError
from opbuild.registry.declaration import Declaration
from opbuild.runtime.locations import InstalledSite
from opbuild.runtime.tbe_kernels import offered_columns
from opbuild.testing.bench import Bench
from opbuild.testing.cases.format_selection import may_select, with_columns
from opbuild.testing.msopst.ports import Ports


@dataclasses.dataclass(frozen=True)
class CaseSite(InstalledSite):
    # The places of the inputs whose data the kernel sees while it is built.
    constants: tuple[int, ...]
    # What `op_select_format` offers in place of the entry's lists.
    table: tuple[Column, ...] = ()

    def entry(self, operator: Operator, config: SocConfig) -> InfoEntry:
        entry = with_columns(super().entry(operator, config), self.table)
        for key in entry.keys() & {f"input{place}" for place in self.constants}:
            entry[key] = {"valueDepend": "optional"} | entry[key]
        return entry


def site_for(bench: Bench, ports: Ports) -> CaseSite:
    assert bench.installed is not None
    inputs = enumerate(ports.inputs.values())
    constants = tuple(place for place, tensors in inputs if any(t.is_const for t in tensors))
    return CaseSite(bench.root, bench.installed, constants)


def with_kernels_table(op: Instance, soc: str, site: CaseSite) -> tuple[Instance, CaseSite]:
    """`op` is inferred. Both come back unchanged unless its kernel selects formats."""
    chip = op.chips.find(soc)
    config = op.operator.config_for(chip.family) if chip else None
    if chip is None or config is None or not may_select(config):
        return op, site
    # Of several kernels, CANN asks the one that the entry names.
    kernel = config.kernels[0]
    entry, file = site.entry(op.operator, config), site.kernel_file(config, kernel)
    table = offered_columns(op, entry, kernel, file, chip)
    if table is None:
        return op, site
    if not table:
        raise OperatorError("refused", "op_select_format offers no dtype or format for this case")
    narrowed = copy.copy(op)
    config = replace(config, entry=with_columns(config.entry, table))
    others = (each for each in op.operator.socs if each.soc != config.soc)
    narrowed.operator = replace(op.operator, socs=(config, *others))
    narrowed.declaration = Declaration(narrowed.operator)
    return narrowed, dataclasses.replace(site, table=tuple(table))
