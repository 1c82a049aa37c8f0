"""Calls a project's operators on NumPy arrays, from any Python program."""

from opbuild.calling.operators import LoadedOperator, Operators, load
from opbuild.calling.runs import Outputs, RunReport

__all__ = ["LoadedOperator", "Operators", "Outputs", "RunReport", "load"]
