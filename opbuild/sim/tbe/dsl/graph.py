"""A built DSL kernel: its graph in order, and the evaluation of that graph."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opbuild.model.diagnostic import Finding
from opbuild.sim.kernel import Array, Flowtable, Kernel, Result, Unsupported
from opbuild.sim.machine.numbers import saturation
from opbuild.sim.machine.numbers.reciprocals import ESTIMATE
from opbuild.sim.source import caller
from opbuild.sim.tbe.build_context import BadArgument, BuildContext, simulated_chip
from opbuild.sim.tbe.dsl import binding, numerics, zero_division
from opbuild.sim.tbe.dsl.counting import graph_work
from opbuild.sim.tbe.dsl.expr import EvaluationError, Scope, Var, is_scalar
from opbuild.sim.tbe.dsl.tensor import Tensor

_DIVIDED_BY_ZERO = (
    "an integer is divided by zero, and the result reaches {}; "
    "select another value there, or test with a range that leaves out 0"
)


def in_order(results: Sequence[Tensor]) -> list[Tensor]:
    """The tensors that the results need, each after its inputs."""
    ordered: dict[Tensor, None] = {}
    pending = list(reversed(results))
    while pending:
        missing = [tensor for tensor in pending[-1].op.input_tensors if tensor not in ordered]
        if missing:
            pending.append(missing[0])
        else:
            ordered[pending.pop()] = None
    return list(ordered)


class DslKernel(Kernel):
    def __init__(
        self, arguments: Sequence[Tensor], variables: Sequence[Var], context: BuildContext
    ) -> None:
        super().__init__()
        self.arguments = list(arguments)
        self.source = caller()
        self.order = in_order([tensor for tensor in arguments if tensor.evaluate is not None])
        for tensor in self.order:
            if tensor.evaluate is None and tensor not in self.arguments:
                raise BadArgument(
                    f"the placeholder {tensor.name} is read, but is not in tensor_list"
                )
        self.readers = Counter(x for tensor in self.order for x in tensor.op.input_tensors)
        self.saturates = simulated_chip(context).abilities.saturates
        self._variables = variables
        self._attributes = {
            variable: context.arguments[variable.name]
            for variable in variables
            if is_scalar(context.arguments.get(variable.name))
        }
        estimates = (
            tensor.source.finding(ESTIMATE, tensor.estimate_note, "note")
            for tensor in self.order
            if tensor.estimate_note
        )
        self._build_findings = context.findings
        self._estimates = tuple(dict.fromkeys(estimates))

    def run(
        self,
        inputs: Sequence[Array],
        outputs: Sequence[Array],
        flowtable: Flowtable | None = None,
        *,
        block_dim: int | None = None,
        tiling_key: int = 0,
        workspace_bytes: Sequence[int] = (),
        padding: Sequence[NDArray[np.bool_] | None] = (),
        prefilled: Collection[int] = (),
        in_place: Sequence[Array] = (),
    ) -> Result:
        scalars = self._attributes | binding.bind_scalars(self._variables, inputs, flowtable)
        run = _Run(self, inputs, outputs, padding, prefilled, in_place)
        try:
            run.execute(scalars)
        except EvaluationError as fault:
            finding = run.source.finding(fault.code, str(fault))
            if fault.code == "unsupported":
                raise Unsupported(finding) from None
            return Result((*self._build_findings, *run.findings, finding), halted=True)
        work = graph_work(run.shapes, self.arguments)
        return Result((*self._build_findings, *run.findings, *self._estimates), graph_work=work)


class _Run:
    def __init__(
        self,
        kernel: DslKernel,
        inputs: Sequence[Array],
        outputs: Sequence[Array],
        padding: Sequence[Array | None],
        prefilled: Collection[int],
        in_place: Sequence[Array],
    ) -> None:
        self.findings: list[Finding] = []
        self.shapes: dict[Tensor, tuple[int, ...]] = {}
        # Where a fault would be reported now.
        self.source = kernel.source
        self._kernel = kernel
        self._inputs = inputs
        self._outputs = outputs
        self._results = [*outputs, *in_place]
        self._prefilled = {len(inputs) + position for position in prefilled}
        self._arrays = [*inputs, *outputs]
        self._padding = dict(enumerate(padding, len(inputs)))
        self._divided_by_zero: list[Tensor] = []

    def execute(self, scalars: Mapping[Var, Any]) -> None:
        tensors = self._kernel.arguments
        if len(tensors) != len(self._arrays):
            raise EvaluationError(
                "bad-argument",
                f"tensor_list has {len(tensors)} tensors, but the operator has "
                f"{len(self._inputs)} inputs and {len(self._outputs)} outputs",
            )
        sizes = binding.bind_sizes(list(zip(tensors, self._arrays, strict=True)))
        scope = Scope({}, {**scalars, **sizes})
        with saturation.watching_overflow():
            finished = self._evaluate(scope)
            self._check_divisions(scope)
        if any(map(self._is_input, self._results)):
            # A result may be a view of an input that another result is about to replace.
            scope.tensors.update({x: values.copy() for x, values in scope.tensors.items()})
        for position, tensor in enumerate(tensors):
            if position not in finished:
                self._write(position, tensor, scope)

    def _evaluate(self, scope: Scope) -> set[int]:
        """Computes every tensor. Returns the positions of the outputs that are filled already."""
        kernel = self._kernel
        readers = kernel.readers.copy()
        positions = {tensor: kernel.arguments.index(tensor) for tensor in kernel.arguments}
        finished = set()
        for tensor in kernel.order:
            self.source = tensor.source
            shape = self.shapes[tensor] = scope.shape(tensor.sizes)
            position = positions.get(tensor)
            if position is not None and tensor.evaluate is None:
                array, name = self._arrays[position], self._name(position)
                scope.tensors[tensor] = binding.read(tensor, shape, array, name, self.findings)
                continue
            target = None if position is None else self._direct_target(tensor, shape, position)
            try:
                with zero_division.watching() as division:
                    scope.tensors[tensor] = self._compute(tensor, shape, scope, target)
            except (ValueError, IndexError) as error:
                # Sizes that were unknown while the kernel was built first meet in NumPy.
                actual = [list(scope.tensors[x].shape) for x in tensor.op.input_tensors]
                message = f"the shapes {actual} do not give {tensor.name} the shape {list(shape)}"
                raise EvaluationError("out-of-bounds", message) from error
            if division.happened:
                self._divided_by_zero.append(tensor)
            if position is not None and target is not None:
                finished.add(position)
            for operand in tensor.op.input_tensors:
                readers[operand] -= 1
                if not readers[operand] and operand not in positions:
                    del scope.tensors[operand]
        return finished

    def _check_divisions(self, scope: Scope) -> None:
        """A division by zero is harmless in padding, and where a select discards its result."""
        for suspect in self._divided_by_zero:
            changed = (self._changed_by(suspect, each, scope) for each in zero_division.EXTREMES)
            if reached := next(filter(None, changed), None):
                message = _DIVIDED_BY_ZERO.format(reached)
                self.findings.append(suspect.source.finding("bad-argument", message))

    def _changed_by(
        self, suspect: Tensor, gives: zero_division.Extreme, scope: Scope
    ) -> str | None:
        """What changes if the divisions by zero in `suspect` give another value."""
        other = Scope(dict(scope.tensors), scope.variables)
        for tensor in (each for each in self._kernel.order if each.evaluate is not None):
            try:
                with zero_division.watching(gives if tensor is suspect else None):
                    other.tensors[tensor] = self._compute(tensor, self.shapes[tensor], other, None)
            except EvaluationError:
                return "an index"
        for position, tensor in enumerate(self._kernel.arguments):
            if tensor.evaluate is not None:
                first, second = (self._stored(position, x.tensors[tensor]) for x in (scope, other))
                if first != second:
                    return self._name(position)
        return None

    def _stored(self, position: int, values: Array) -> bytes:
        """What the argument would hold, without its padding."""
        array, padding = self._arrays[position].copy(), self._padding.get(position)
        binding.write(self._kernel.arguments[position], values, array, "", may_skip=True)
        return (array if padding is None else array.ravel()[~padding.ravel()]).tobytes()

    def _direct_target(self, tensor: Tensor, shape: tuple[int, ...], position: int) -> Array | None:
        array = self._arrays[position]
        if tensor.evaluate_into is None or self._is_input(array):
            return None
        return binding.direct_view(tensor, shape, array)

    def _compute(
        self, tensor: Tensor, shape: tuple[int, ...], scope: Scope, target: Array | None
    ) -> Array:
        saturation.overflow.seen = False
        if target is not None and tensor.evaluate_into is not None:
            values = tensor.evaluate_into(scope, target)
        else:
            assert tensor.evaluate is not None
            values = numerics.stored(tensor.evaluate(scope), tensor.dtype)
        if saturation.overflow.seen and self._kernel.saturates:
            values = saturation.saturated(values, target)
        return np.asarray(values) if values.shape == shape else np.broadcast_to(values, shape)

    def _write(self, position: int, tensor: Tensor, scope: Scope) -> None:
        array, name = self._arrays[position], self._name(position)
        is_output = any(np.may_share_memory(array, output) for output in self._results)
        is_filled = position in self._prefilled or self._is_input(array)
        if tensor.evaluate is None:
            if is_output and not is_filled:
                message = f"{name} is the placeholder {tensor.name}, which nothing writes"
                self.findings.append(self._kernel.source.finding("unwritten-output", message))
        elif position < len(self._inputs) and not is_output:
            message = f"tensor_list has the result {tensor.name} in the place of {name}"
            self.findings.append(self._kernel.source.finding("input-modified", message))
        else:
            padding = self._padding.get(position)
            may_skip = is_filled or (False if padding is None else padding)
            self.findings += binding.write(tensor, scope.tensors[tensor], array, name, may_skip)

    def _is_input(self, array: Array) -> bool:
        return any(np.may_share_memory(array, other) for other in self._inputs)

    def _name(self, position: int) -> str:
        count = len(self._inputs)
        return f"input {position}" if position < count else f"output {position - count}"
