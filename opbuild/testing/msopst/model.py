"""A case of an msopst file after expansion: one choice for everything."""

from typing import Any

from opbuild.model.diagnostic import Finding, Location
from opbuild.model.record import Record


class MsopstTensor(Record, frozen=True):
    location: Location
    # The keyword under which the expect function gets it; may be empty.
    name: str
    # The dtype as the file spells it, which is what the expect function sees.
    type: str
    dtype: str
    format: str
    # As it is stored, with every dim known.
    shape: tuple[int, ...]
    origin_format: str | None = None
    # None also where it has unknown dims.
    origin_shape: tuple[int, ...] | None = None
    distribution: str = "uniform"
    value_range: tuple[float, float] | None = None
    # Nested lists, or the path of a file of raw elements.
    value: Any = None
    is_const: bool = False


class ScriptFunction(Record, frozen=True):
    # Relative to the project.
    file: str
    name: str
    # Where the case names it.
    location: Location


class SubCase(Record, frozen=True):
    name: str
    location: Location
    # None stands for an optional tensor that is absent.
    inputs: tuple[MsopstTensor | None, ...]
    outputs: tuple[MsopstTensor | None, ...]
    attrs: dict[str, Any]
    expect_function: ScriptFunction | None
    error_threshold: tuple[float, float] | None
    expects_failure: bool
    warnings: tuple[Finding, ...]
