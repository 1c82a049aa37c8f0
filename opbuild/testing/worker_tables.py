"""Imported by the workers' server. What it loads here, no worker has to load again."""

from opbuild.sim.ascendc.compile.header import api_header
from opbuild.sim.machine.operations.table import instructions
from opbuild.sim.tbe.standins.table import MODULES, modelled_names

instructions()
api_header()
for module in MODULES:
    modelled_names(module)
