"""Infers an instance's outputs from the declared rules."""

from opbuild.expr.evaluator import Evaluator
from opbuild.expr.rules import OutputRules
from opbuild.expr.tree import Term
from opbuild.expr.values import (
    UNKNOWN,
    ExpressionError,
    Value,
    between,
    bounds,
    describe,
    is_known,
    meet,
)
from opbuild.model.formats import FORMATS, PLAIN_FORMATS, default_origin
from opbuild.model.info import Cell
from opbuild.registry.descriptions import ShapeAndType, StatedOutput, TensorDesc, tensors_of
from opbuild.registry.errors import located
from opbuild.registry.resolution import fits
from opbuild.registry.state import InstanceState
from opbuild.registry.tensor_values import as_sizes, marked_shape, shape_ranges, shape_value
from opbuild.registry.verification import matching_rows, port_name, verify

MAX_DYNAMIC_OUTPUTS = 65_536


def infer(op: InstanceState) -> None:
    """Fills `op.outputs`, and the output handles and marks of `op.context`."""
    rules = op.declaration.rules
    evaluator = verify(op)
    for position, output in enumerate(rules.outputs):
        with located(output.output.location):
            _OutputInference(op, position, output, evaluator).run()
    if rules.marks:
        with located(rules.marks.location):
            op.context.marks = list(known(evaluator, rules.marks))


def known(evaluator: Evaluator, term: Term) -> Value:
    """The value of a term that must be decided by now."""
    value = evaluator.evaluate(term)
    if not all(map(is_known, value if isinstance(value, tuple) else [value])):
        message = f"{term.text} depends on a dimension or a value that is not known"
        raise ExpressionError("not-known", message, term.location)
    return value


class _OutputInference:
    def __init__(self, op: InstanceState, position: int, rules: OutputRules, evaluator: Evaluator):
        self._op = op
        self._position = position
        self._rules = rules
        self._evaluator = evaluator
        self._name = rules.output.name
        self._stated = op.stated_outputs.get(self._name, StatedOutput())

    def run(self) -> None:
        output = self._rules.output
        tensors = []
        for index in range(self._count()):
            self._evaluator.facts["index", ""] = index
            tensors.append(self._tensor())
            if self._rules.handles:
                self._op.context.output_handles[port_name(output, index)] = self._handles()
        self._op.outputs[self._name] = tensors if output.kind == "dynamic" else tensors[0]

    def _count(self) -> int:
        if self._rules.output.kind != "dynamic":
            return 1
        stated, term = self._stated.count, self._rules.count
        count: Value = self._evaluator.evaluate(term) if term else UNKNOWN
        if stated is not None and meet(count, stated) is None:
            message = f"{self._name} has {stated} tensors, but must have {describe(count)}"
            raise ExpressionError("bad-shape", message)
        count = count if stated is None else stated
        if not is_known(count):
            raise ExpressionError(
                "not-known", f"the count of the dynamic output {self._name} is not known"
            )
        if not 0 <= count <= MAX_DYNAMIC_OUTPUTS:
            raise ExpressionError("bad-shape", f"{self._name} cannot have {count} tensors")
        return int(count)

    def _tensor(self) -> TensorDesc:
        dtype = self._dtype()
        shape = self._shape()
        stored, origin = self._formats(dtype)
        return TensorDesc(marked_shape(shape), dtype, stored, origin, ranges=shape_ranges(shape))

    def _dtype(self) -> str:
        if self._rules.dtype:
            return str(known(self._evaluator, self._rules.dtype))
        if self._stated.dtype:
            return self._stated.dtype
        column = len(self._op.declaration.prototype.inputs) + self._position
        choices = {row[column] for row in matching_rows(self._op)}
        if len(choices) > 1 or None in choices:
            raise ExpressionError("no-rule", f"the inputs leave the dtype of {self._name} open")
        return str(choices.pop())

    def _sizes(self, term: Term) -> Value:
        shape = self._evaluator.evaluate(term)
        with located(term.location):
            return as_sizes(self._name, shape)

    def _shape(self) -> Value:
        rules = self._rules
        if not (rules.shape or rules.max_shape):
            if self._stated.shape is None:
                raise ExpressionError("no-rule", f"output {self._name} has no shape rule")
            return shape_value(self._name, self._stated.shape)
        shape = self._sizes(rules.shape) if rules.shape else UNKNOWN
        largest = self._sizes(rules.max_shape) if rules.max_shape else UNKNOWN
        if largest is UNKNOWN:
            return shape
        limits = tuple(between(0, bounds(dim).high) for dim in largest)
        if shape is UNKNOWN:
            return limits
        dims = tuple(map(meet, shape, limits))
        if len(shape) != len(limits) or None in dims:
            message = f"{self._name} has shape {describe(shape)}, beyond {describe(largest)}"
            raise ExpressionError("bad-shape", message)
        return dims

    def _formats(self, dtype: str) -> tuple[str, str]:
        """The storage format and the origin format."""
        stored = self._stated.format or self._supported_format(dtype)
        if self._rules.format:
            return stored, known(self._evaluator, self._rules.format)
        if stored in PLAIN_FORMATS and stored != "ND":
            return stored, stored
        # CANN's own default: the first input that says more than ND passes that on.
        inputs = self._op.declaration.prototype.inputs
        descs = (desc for each in inputs for desc in tensors_of(self._op.inputs.get(each.name)))
        origins = (desc.origin_format for desc in descs if desc.origin_format != "ND")
        return stored, next(origins, default_origin(stored))

    def _supported_format(self, dtype: str) -> str:
        """The format in the first column, of any SoC, that fits the inputs."""
        declared = self._rules.output.format
        request = self._op.request().inputs
        for columns in self._op.declaration.columns.values():
            for column in columns:
                for cell in column.outputs[self._position : self._position + 1]:
                    if all(map(fits, request, column.inputs)) and fits(Cell(dtype, None), cell):
                        return cell.format or "ND"
        return declared if declared in FORMATS else "ND"

    def _handles(self) -> list[ShapeAndType]:
        return [
            ShapeAndType(
                marked_shape(self._sizes(handle.shape)), known(self._evaluator, handle.dtype)
            )
            for handle in self._rules.handles
        ]
