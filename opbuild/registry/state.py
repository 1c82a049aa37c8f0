"""What is set on an instance, as the declared rules read it."""

from abc import ABC, abstractmethod
from typing import Any

from opbuild.model.info import Cell
from opbuild.model.soc import ChipTable
from opbuild.registry.declaration import Declaration
from opbuild.registry.descriptions import InferenceContext, Port, StatedOutput, tensors_of
from opbuild.registry.resolution import Request, Resolution, find_chip, find_config, resolve


class InstanceState(ABC):
    def __init__(self, name: str, declaration: Declaration, chips: ChipTable) -> None:
        self.name = name
        self.type = declaration.operator.type
        self.operator = declaration.operator
        self.declaration = declaration
        self.chips = chips
        self.inputs: dict[str, Port] = {}
        # With the defaults. Lists are tuples, and floats are rounded as CANN stores them.
        self.attrs: dict[str, Any] = {
            attr.name: declaration.defaults[attr.name]
            for attr in declaration.prototype.attrs
            if attr.default is not None and not attr.required
        }
        self.stated_outputs: dict[str, StatedOutput] = {}
        # Filled by `infer`, and emptied by any setter.
        self.outputs: dict[str, Port] = {}
        self.context = InferenceContext()
        # What GetDeterministic gives hand-written tiling.
        self.is_deterministic = False

    @abstractmethod
    def infer(self) -> dict[str, Port]:
        """Fills `outputs`, by the declared rules or by a function that replaces them."""

    def request(self) -> Request:
        """The dtypes and formats that have been set."""
        prototype = self.declaration.prototype
        inputs = (tensors_of(self.inputs.get(tensor.name)) for tensor in prototype.inputs)
        outputs = []
        for tensor in prototype.outputs:
            stated = self.stated_outputs.get(tensor.name, StatedOutput())
            cell = Cell(self.attrs.get(tensor.dtype or "", stated.dtype), stated.format)
            outputs.append(cell if cell.dtype or cell.format else None)
        cells = (Cell(descs[0].dtype, descs[0].format) if descs else None for descs in inputs)
        return Request(tuple(cells), tuple(outputs))

    def resolve(self, soc: str) -> Resolution:
        """The SoC's entry, and its columns that fit this instance."""
        config = find_config(self.operator, find_chip(self.chips, soc))
        return resolve(self.operator, config, self.request(), self.declaration.columns[config.soc])
