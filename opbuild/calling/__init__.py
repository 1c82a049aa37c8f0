"""Calls a project's operators on NumPy arrays, from any Python program."""

from opbuild.calling.operators import Operator, Operators, load
from opbuild.calling.runs import Outputs, Run

__all__ = ["Operator", "Operators", "Outputs", "Run", "load"]
