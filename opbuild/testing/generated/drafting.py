"""Turns a sketch into a case: evaluates the author's bounds and the inputs' shapes."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

from msgspec.structs import replace

from opbuild.expr.values import ExpressionError, is_known
from opbuild.model.cases import Case, Shape, TensorData, VariantChoice, with_bounds
from opbuild.model.formats import default_origin
from opbuild.registry import Instance, OperatorError, Registry, TensorDesc
from opbuild.registry.descriptions import UNKNOWN_RANK, tensors_of
from opbuild.registry.verification import verify
from opbuild.runtime.ports import as_port
from opbuild.testing.context import TestContext
from opbuild.testing.generated.domains import Range
from opbuild.testing.generated.sketch import Sketch
from opbuild.testing.generated.space import Space
from opbuild.testing.launches import registry_of
from opbuild.testing.plan import Run


class Drafter:
    """For one column on one chip, which `run` stands for."""

    def __init__(self, context: TestContext, run: Run, space: Space) -> None:
        self._run = run
        self._space = space
        self._bounds = context.suite.generation
        self._registry = registry_of(context)
        # The bounds are evaluated as `let` names, and before `verify` has its say.
        bounded = with_bounds(context.operator, self._bounds)
        assert bounded.prototype is not None
        unchecked = replace(bounded, prototype=replace(bounded.prototype, checks=()), hooks=None)
        self._calculator = Registry(replace(context.project, operators=(unchecked,)))
        self._at = run.case.location
        self._routes: dict[str, Hashable] = {}
        self._output_shapes: dict[str, list[Shape]] = {}

    def bounded(self, sketch: Sketch) -> Sketch:
        """Brings each dim inside the author's bounds, in the order in which they are given."""
        for name in self._bounds.dims:
            low, high = self._evaluate(sketch, f"dims.{name}") or (0, math.inf)
            size = sketch.named[name]
            if not low <= size <= high and (size or not self._bounds.empty):
                inside = high if size > 4 * high else low + size % max(high - low + 1, 1)
                sketch = replace(sketch, named=sketch.named | {name: int(max(low, inside))})
        return sketch

    def route(self, sketch: Sketch) -> Hashable:
        """The kernel and tiling key that the sketch gets, or None if it is refused."""
        key = _key(sketch)
        if key not in self._routes:
            self._routes[key] = self._find_route(self.bounded(sketch))
        return self._routes[key]

    def extent(self, sketch: Sketch) -> tuple[int, int]:
        """The elements and the rows of the largest tensors, outputs included."""
        self.route(sketch)
        outputs = self._output_shapes.get(_key(self.bounded(sketch)), [])
        elements = max([self._space.elements(sketch), *map(math.prod, outputs)])
        return elements, max([self._space.rows(sketch), *(math.prod(s[:-1]) for s in outputs)])

    def shapes(self, sketch: Sketch) -> dict[str, list[Shape]]:
        """Of the tensors of each input that is there. Raises OperatorError."""
        shapes = self._all_shapes(sketch)
        present = (tensor for tensor in self._space.inputs if tensor.name in shapes)
        return {t.name: self._space.items(sketch, t, shapes[t.name]) for t in present}

    def has_output(self, sketch: Sketch) -> bool:
        """Whether inference shows that not all outputs are empty."""
        try:
            inferred = self._instance(self._registry, sketch, self._all_shapes(sketch)).infer()
        except OperatorError:
            return False
        descs = [desc for port in inferred.values() for desc in tensors_of(port)]
        return not descs or any(0 not in desc.max_shape for desc in descs)

    def contents(self, sketch: Sketch, outputs: Sequence[str]) -> dict[str, tuple[TensorData, ...]]:
        """Random data for those of the prefilled `outputs` whose shapes follow from the inputs'."""
        if not outputs:
            return {}
        op = self._instance(self._registry, sketch, self._all_shapes(sketch))
        try:
            inferred = op.infer()
        except OperatorError:
            return {}
        shapes = {
            name: [tuple(desc.shape) for desc in tensors_of(inferred[name])] for name in outputs
        }
        return {
            name: tuple(TensorData(self._at, shape) for shape in items)
            for name, items in shapes.items()
            if items and all(dim >= 0 for shape in items for dim in shape)
        }

    def stated_range(self, sketch: Sketch, name: str) -> Range | None:
        """Raises OperatorError if it is empty for this sketch."""
        if name not in self._bounds.ranges:
            return None
        bounds = self._evaluate(sketch, f"ranges.{name}")
        if bounds is None or not bounds[0] <= bounds[1]:
            raise OperatorError("bad-value", f"the range of {name} is empty", self._at)
        return bounds[0], bounds[1]

    def case(
        self, sketch: Sketch, name: str, seed: int, inputs: dict[str, tuple[TensorData, ...]]
    ) -> Case:
        variant = tuple(VariantChoice(key, (value,)) for key, value in self._run.variant.items())
        tolerance = self._bounds.tolerance
        return Case(name, self._at, inputs, sketch.attrs, variant, tolerance=tolerance, seed=seed)

    def _find_route(self, sketch: Sketch) -> Hashable:
        try:
            op = self._instance(self._registry, sketch, self._all_shapes(sketch))
            op.verify()
        except OperatorError:
            return None
        try:
            launch = op.tile(self._run.soc)
        except OperatorError as error:
            # Tiling may need what only a real run has: data, compile info, golden's shapes.
            return None if error.code in ("refused", "no-kernel", "check-failed") else "undecided"
        except Exception:
            # The case will meet this again, and report it.
            return "broken"
        descs = (desc for port in op.outputs.values() for desc in tensors_of(port))
        self._output_shapes[_key(sketch)] = [tuple(desc.max_shape) for desc in descs]
        return launch.kernel.file, launch.kernel.entry, launch.key

    def _all_shapes(self, sketch: Sketch) -> dict[str, Shape]:
        shapes = self._space.shapes(sketch)
        for position, tensor in enumerate(self._space.inputs):
            if tensor.equal_shape and tensor.name not in sketch.absent:
                op = self._instance(self._calculator, sketch, shapes)
                shape = _value_of(op, op.declaration.rules.equal_shapes[position])
                shapes[tensor.name] = sketch.run if shape is None else shape
        return shapes

    def _evaluate(self, sketch: Sketch, bound: str) -> Any:
        op = self._instance(self._calculator, sketch, self._all_shapes(sketch))
        return _value_of(op, op.declaration.rules.lets[self._bounds.let_name(bound)])

    def _instance(self, registry: Registry, sketch: Sketch, shapes: dict[str, Shape]) -> Instance:
        run = self._run
        op = registry.create("draft", run.op_type)
        for attr in op.declaration.prototype.attrs:
            value = sketch.attrs.get(attr.name, run.variant.get(attr.name))
            if value is not None:
                op.set_attr(attr.name, value)
        for tensor, cell in zip(self._space.inputs, run.column.inputs, strict=True):
            if tensor.name in sketch.absent:
                continue
            stored = cell.format or "ND"
            origin = tensor.origin_format or default_origin(stored)
            items = (
                self._space.items(sketch, tensor, shapes[tensor.name])
                if tensor.name in shapes
                else None
            )
            items = items or [UNKNOWN_RANK] * sketch.count
            descs = [TensorDesc(shape, str(cell.dtype), stored, origin) for shape in items]
            op.set_input(tensor.name, as_port(tensor, descs))
        for output, cell in zip(op.declaration.prototype.outputs, run.column.outputs, strict=False):
            op.set_output(output.name, dtype=cell.dtype, format=cell.format)
        return op


def _key(sketch: Sketch) -> str:
    return repr(replace(sketch, values="ordinary"))


def _value_of(op: Instance, term: Any) -> Any:
    """None while it depends on something that is not known yet."""
    try:
        value = verify(op).evaluate(term)
    except ExpressionError as fault:
        raise OperatorError(fault.code, fault.message, fault.location) from None
    return value if isinstance(value, tuple) and all(map(is_known, value)) else None
