"""As worker_tables.py, for TIK and DSL kernels."""

from opbuild.sim.tbe.standins.table import MODULES, modelled_names

for module in MODULES:
    modelled_names(module)
