"""Imported by the workers' server. What it loads here, no worker has to load again."""

from opbuild.sim.ascendc.bridge.table import calls
from opbuild.sim.machine.operations.table import instructions

instructions()
calls()
