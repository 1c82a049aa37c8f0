"""An operator's schema in PyTorch. This module imports no torch."""

from typing import NamedTuple

from opbuild.calling.specs import Declared
from opbuild.model.names import python_name
from opbuild.model.prototype import Attr, Input, Output
from opbuild.runtime.open_outputs import is_left_open

_ATTR_TYPES = {"string": "str", "type": "ScalarType", "tensor": "Tensor"}


class TorchSignature(NamedTuple):
    """PyTorch wants no result that is also an argument."""

    parameters: list[Input | Attr | Output]
    changed: set[str]
    results: list[Output]

    @classmethod
    def of(cls, declared: Declared, *, runs_own_inference: bool) -> "TorchSignature":
        prototype, operator = declared.prototype, declared.operator
        infers = runs_own_inference and ("infer" in operator.host.provides or operator.hooks)
        own = [output for output in prototype.outputs if output.alias is None]
        passed = [o for o in own if o.prefilled or (is_left_open(o) and not infers)]
        attrs = [attr for attr in prototype.attrs if not attr.private]
        changed = {*declared.parameters.updated, *(output.name for output in passed)}
        results = [output for output in own if output not in passed]
        return cls([*prototype.inputs, *passed, *attrs], changed, results)

    def schema(self) -> str:
        # Only parameters at the end can have a default.
        required = [n for n, each in enumerate(self.parameters) if not _is_optional(each)]
        parameters = (
            f"{self._type_of(each, number)} {python_name(each.name)}"
            + "=None" * (number > max(required, default=-1))
            for number, each in enumerate(self.parameters)
        )
        results = ("Tensor[]" if each.kind == "dynamic" else "Tensor" for each in self.results)
        return f"({', '.join(parameters)}) -> ({', '.join(results)})"

    def _type_of(self, parameter: Input | Attr | Output, number: int) -> str:
        if isinstance(parameter, Attr):
            plain = _attr_type(parameter.type)
        else:
            plain = "Tensor" + f"(a{number}!)" * (parameter.name in self.changed)
            plain += "[]" * (parameter.kind == "dynamic")
        return plain + "?" * _is_optional(parameter)


def _attr_type(name: str) -> str:
    if name.startswith("list_"):
        return f"{_attr_type(name.removeprefix('list_'))}[]"
    return _ATTR_TYPES.get(name, name)


def _is_optional(parameter: Input | Attr | Output) -> bool:
    return not parameter.required if isinstance(parameter, Attr) else parameter.kind == "optional"
