"""Turns a sketch into a case: evaluates the author's bounds, and gives each input its data."""

import math
from collections.abc import Hashable
from typing import Any

from msgspec.structs import replace

from opbuild.expr.values import Fault, is_known
from opbuild.model.cases import Case, Shape, TensorData, VariantChoice, with_bounds
from opbuild.model.dtypes import DTYPES
from opbuild.model.formats import default_origin
from opbuild.model.prototype import Input
from opbuild.registry import Instance, OperatorError, Registry, TensorDesc
from opbuild.registry.descriptions import UNKNOWN_RANK
from opbuild.registry.verification import verify
from opbuild.testing.bench import Bench
from opbuild.testing.generated.sketch import Sketch
from opbuild.testing.generated.space import Space
from opbuild.testing.host_code import registry_for
from opbuild.testing.plan import Run

# Where nothing gives an input a range, each of these is tried until golden.py takes the data.
FALLBACK_RANGES: tuple[tuple[tuple[float, float] | None, tuple[int, int] | None], ...] = (
    # floats, integers
    ((-2, 2), None),
    ((0.5, 2), (1, 5)),
    ((0.1, 0.9), (0, 1)),
    ((1.1, 3), (0, 0)),
)
# In place of the first of those. Of wide values, exp(2x) still fits float16, and x**3 int32.
_OTHER_RANGES = {"wide": ((-5, 5), (-1000, 1000)), "negative": ((-2, -0.1), (-10, -1))}
# Fewer could all give tiny results, whose rounding would then be held to a tiny tolerance.
_MIN_OTHER_ELEMENTS = 64


class Drafter:
    """For one column on one chip, which `run` stands for."""

    def __init__(self, bench: Bench, run: Run, space: Space) -> None:
        self._run = run
        self._space = space
        self._bounds = bench.suite.generation
        self._registry = registry_for(bench.project, bench.root)
        # The bounds are evaluated as `let` names, and before `verify` has its say.
        bounded = with_bounds(bench.operator, self._bounds)
        assert bounded.prototype is not None
        unchecked = replace(bounded, prototype=replace(bounded.prototype, checks=()), hooks=None)
        self._calculator = Registry(replace(bench.project, operators=(unchecked,)))
        self._at = run.case.location
        self._routes: dict[str, Hashable] = {}

    def bounded(self, sketch: Sketch) -> Sketch:
        """Brings each dim inside the author's bounds, in the order in which they are given."""
        for name in self._bounds.dims:
            low, high = self._evaluate(sketch, f"dims.{name}") or (0, math.inf)
            size = sketch.named[name]
            if not low <= size <= high and size:
                inside = high if size > 4 * high else low + size % max(high - low + 1, 1)
                sketch = replace(sketch, named=sketch.named | {name: int(max(low, inside))})
        return sketch

    def route(self, sketch: Sketch) -> Hashable:
        """The kernel and tiling key that the sketch gets, or None if it is refused."""
        key = repr(sketch)
        if key not in self._routes:
            self._routes[key] = self._find_route(self.bounded(sketch))
        return self._routes[key]

    def case(self, sketch: Sketch, name: str, seed: int, fallback: int) -> Case:
        """Raises OperatorError if a shape or a bound cannot be evaluated."""
        shapes = self._all_shapes(sketch)
        inputs = {
            tensor.name: (self._data(sketch, tensor, shapes[tensor.name], fallback),)
            * (sketch.count if tensor.kind == "dynamic" else 1)
            for tensor in self._space.inputs
            if tensor.name in shapes
        }
        variant = tuple(VariantChoice(key, (value,)) for key, value in self._run.variant.items())
        # An operator that needs more tolerance in its named cases needs it here too.
        tolerance = dict(self._bounds.tolerance)
        for example in self._space.examples if not tolerance else ():
            for dtype, value in example.tolerance.items():
                tolerance[dtype] = max(value, tolerance.get(dtype, 0))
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
            shape = shapes.get(tensor.name, UNKNOWN_RANK)
            desc = TensorDesc(shape, str(cell.dtype), stored, origin)
            op.set_input(tensor.name, [desc] * sketch.count if tensor.kind == "dynamic" else desc)
        for output, cell in zip(op.declaration.prototype.outputs, run.column.outputs, strict=False):
            op.set_output(output.name, dtype=cell.dtype, format=cell.format)
        return op

    def _data(self, sketch: Sketch, tensor: Input, shape: Shape, fallback: int) -> TensorData:
        data = TensorData(self._at, shape, special=sketch.special)
        if tensor.name in self._bounds.ranges:
            bounds = self._evaluate(sketch, f"ranges.{tensor.name}")
            if bounds is None or bounds[0] > bounds[1]:
                raise OperatorError("bad-value", f"the range of {tensor.name} is empty", self._at)
            return replace(data, range=tuple(bounds))

        shown = [d for case in self._space.examples for d in case.inputs.get(tensor.name, ())]
        if tensor.name in self._space.value_inputs:
            constants = [each for each in shown if each.value and each.shape == shape]
            if constants and fallback == 0:
                return replace(constants[sum(sketch.sizes) % len(constants)], location=self._at)
        # Where some named case does without a range, the others' are special cases.
        ranges = [each.range for each in shown if not (each.value or each.file)]
        if ranges and None not in ranges and fallback <= 1:
            return replace(data, range=ranges[0])
        cell = self._run.column.inputs[self._space.inputs.index(tensor)]
        dtype = DTYPES[str(cell.dtype)]
        floats, integers = FALLBACK_RANGES[fallback]
        has_room = dtype.kind == "float" or (dtype.kind == "int" and dtype.itemsize >= 4)
        is_free = fallback == 0 and tensor.name not in self._space.value_inputs
        if has_room and is_free and math.prod(shape) >= _MIN_OTHER_ELEMENTS:
            floats, integers = _OTHER_RANGES.get(sketch.values, (floats, integers))
        by_kind = {"float": floats, "int": integers, "uint": integers}
        return replace(data, range=by_kind.get(dtype.kind))


def _value_of(op: Instance, term: Any) -> Any:
    """None while it depends on something that is not known yet."""
    try:
        value = verify(op).evaluate(term)
    except Fault as fault:
        raise OperatorError(fault.code, fault.message, fault.location) from None
    return value if isinstance(value, tuple) and all(map(is_known, value)) else None
