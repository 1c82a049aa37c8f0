"""Adapts the installed entry to one case: its constant inputs, and the kernel's format table."""

import dataclasses

from opbuild.model.info import Column, InfoEntry, with_columns
from opbuild.model.operator import Operator, SocConfig
from opbuild.registry import Instance
from opbuild.runtime.placement import with_kernels_table
from opbuild.testing.context import TestContext
from opbuild.testing.installed import InstalledPackage
from opbuild.testing.msopst.ports import Ports


@dataclasses.dataclass(frozen=True)
class CasePackage(InstalledPackage):
    # The places of the inputs whose data the kernel sees while it is built.
    constants: tuple[int, ...]
    # What `op_select_format` offers in place of the entry's lists.
    table: tuple[Column, ...] = ()

    def entry(self, operator: Operator, config: SocConfig) -> InfoEntry:
        entry = with_columns(super().entry(operator, config), self.table)
        for key in entry.keys() & {f"input{place}" for place in self.constants}:
            entry[key] = {"valueDepend": "optional"} | entry[key]
        return entry


def package_for(context: TestContext, ports: Ports) -> CasePackage:
    assert context.installed is not None
    inputs = enumerate(ports.inputs.values())
    constants = tuple(place for place, tensors in inputs if any(t.is_const for t in tensors))
    return CasePackage(context.root, context.installed, constants)


def selected_for_case(op: Instance, soc: str, files: CasePackage) -> tuple[Instance, CasePackage]:
    """`op` is inferred. Both come back unchanged unless its kernel selects formats."""
    selected, table = with_kernels_table(op, soc, files)
    return selected, dataclasses.replace(files, table=table)
