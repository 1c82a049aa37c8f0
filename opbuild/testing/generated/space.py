"""What can vary in an operator's cases, as far as op.yaml and the named cases tell."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from opbuild.model.cases import Case, Shape, Suite
from opbuild.model.formats import default_origin
from opbuild.model.info import Column, attr_names
from opbuild.model.operator import AICPU, Operator, SocConfig
from opbuild.model.prototype import ANY_DIMS, Attr, Input, Prototype
from opbuild.registry.declaration import Declaration
from opbuild.testing.generated.sketch import Sketch

Pattern = tuple[int | str, ...]

# Tried where nothing says what an attribute may be. What the operator refuses is drawn again.
_GUESSES: dict[str, list[Any]] = {
    "int": [1, 0, -1, 2],
    "float": [0.5, 1.5],
    "bool": [False, True],
    "list_int": [[0], [-1], [1], [0, 1]],
}
# A default this small marks an epsilon, which is never negative.
_LARGEST_EPSILON = 1e-3
# What the tensors of an uneven list have more than the first.
_UNEVEN = (0, 5, 64, 1, 29)


def shape_examples(operator: Operator, suite: Suite) -> list[Case | None]:
    """Where op.yaml does not relate the inputs' shapes, a named case for each way that some do.

    None stands for inputs of one shape.
    """
    if operator.prototype is None or not suite.cases:
        return [None]
    declaration = Declaration(operator)
    broadcast = _broadcast_inputs(declaration)
    names = [t.name for t in _free(operator.prototype.inputs) if t.name not in broadcast]
    by_form: dict[object, Case | None] = {}
    for case in _examples(suite):
        shapes = {name: case.inputs[name][0].shape for name in names if case.inputs.get(name)}
        if len(set(shapes.values())) > 1:
            by_form.setdefault(_form(shapes), case)
        elif len(shapes) == len(names):
            by_form = {None: None} | by_form
    return list(by_form.values()) or [None]


def _form(shapes: dict[str, Shape | None]) -> object:
    """Which dims are 1, and which are equal."""
    sizes = list(dict.fromkeys([1, *(size for shape in shapes.values() for size in shape or ())]))
    return tuple((name, tuple(map(sizes.index, shape or ()))) for name, shape in shapes.items())


def _examples(suite: Suite) -> list[Case]:
    return [case for case in suite.cases if case.error is None and case.inputs]


def _free(inputs: Sequence[Input]) -> list[Input]:
    return [tensor for tensor in inputs if not (tensor.pattern or tensor.equal_shape)]


def _inference_texts(declaration: Declaration) -> list[str]:
    rules = declaration.rules
    return [term.text for term in (*rules.inference_terms(), *rules.lets.values())]


def _broadcast_inputs(declaration: Declaration) -> list[str]:
    broadcasts = " ".join(text for text in _inference_texts(declaration) if "broadcast" in text)
    names = (tensor.name for tensor in _free(declaration.prototype.inputs))
    return [name for name in names if re.search(rf"\b{name}_?\b", broadcasts)]


class Space:
    def __init__(
        self,
        operator: Operator,
        suite: Suite,
        config: SocConfig,
        column: Column,
        shape_example: Case | None,
    ) -> None:
        declaration = Declaration(operator)
        self.prototype: Prototype = declaration.prototype
        # An INI may leave trailing optional inputs out.
        self.inputs = self.prototype.inputs[: len(column.inputs)]
        self.examples = _examples(suite)

        rules = declaration.rules
        inference = _inference_texts(declaration)
        tiling = [term.text for term in rules.tiling_terms()]
        tiling += [t.text for kernel in rules.kernels[config.soc] for t in kernel.lets.values()]
        # A number in a rule is usually a limit or a tile size.
        numbers = re.findall(r"(?<![\w.])\d{1,7}(?![\w.])", " ".join(inference + tiling))
        self.constants = sorted({int(number) for number in numbers if int(number) > 2})

        dependencies = declaration.dependencies
        self.value_inputs = {*dependencies.infer, *dependencies.tiling}
        free = _free(self.inputs)
        self.broadcast = [t.name for t in free if t.name in _broadcast_inputs(declaration)]
        self.patterns = self._patterns(free, shape_example)
        self.lists = [tensor.name for tensor in self.inputs if tensor.kind == "dynamic"]
        dims = (dim for pattern in self.patterns.values() for dim in pattern)
        self.names = list(dict.fromkeys(d for d in dims if isinstance(d, str) and d != ANY_DIMS))
        # Whether the kernel may do more than go through the tensors as flat data.
        wholes = (output.shape.whole if output.shape else None for output in self.prototype.outputs)
        shaped = [whole.text if whole else "" for whole in wholes]
        keeps_shape = bool(shaped) and all(
            re.fullmatch(r"\w+\.shape|broadcast\(.*\)", text) for text in shaped
        )
        has_axis = any(attr.type in ("int", "list_int") for attr in self.prototype.attrs)
        reads_dims = re.search(r"shape\[", " ".join(inference + tiling))
        self.has_rows = bool(self.names or has_axis or reads_dims or not keeps_shape)
        self.has_rows |= "tiling" in operator.host.provides
        self.ranks = self._ranks(column)
        self.optional = [tensor.name for tensor in self.inputs if tensor.kind == "optional"]

        listed = attr_names(config.entry) if config.soc != AICPU else None
        tied = {tensor.dtype for tensor in (*self.inputs, *self.prototype.outputs)}
        self.attrs = {
            attr.name: choices
            for attr in self.prototype.attrs
            if attr.name not in tied and (listed is None or attr.private or attr.name in listed)
            if (choices := self._attr_choices(attr, suite))
        }
        # Those that nothing bounds, with their types. An integer counts if a rule makes use of it.
        rule_texts = " ".join(inference + tiling)
        self.free_attrs = {
            attr.name: attr.type
            for attr in self.prototype.attrs
            if attr.name in self.attrs and not (attr.values or attr.name in suite.generation.attrs)
            if attr.type == "float"
            or (attr.type == "int" and re.search(rf"\b{attr.name}\b", rule_texts))
        }

    def shapes(self, sketch: Sketch) -> dict[str, Shape]:
        """Inputs whose shape is an expression are left to the caller."""
        return {
            name: tuple(self._dims(name, pattern, sketch))
            for name, pattern in self.patterns.items()
            if name not in sketch.absent
        }

    def items(self, sketch: Sketch, tensor: Input, shape: Shape) -> list[Shape]:
        """The shape of each tensor of an input."""
        if tensor.kind != "dynamic":
            return [shape]
        axis = sketch.uneven_axis
        if axis is None or tensor.pattern or not shape:
            return [shape] * sketch.count
        dims = [list(shape) for _ in range(sketch.count)]
        for index, item in enumerate(dims):
            is_empty = sketch.has_empty_item and index == 1
            item[axis] = 0 if is_empty else item[axis] + _UNEVEN[index % len(_UNEVEN)]
        return list(map(tuple, dims))

    def elements(self, sketch: Sketch) -> int:
        """The size of the largest input, or of what broadcasting makes of them."""
        shapes = self.shapes(sketch).items()
        sizes = (math.prod(s) * (sketch.count if name in self.lists else 1) for name, s in shapes)
        return max([math.prod(sketch.run), *sizes])

    def rows(self, sketch: Sketch) -> int:
        """A kernel that works row by row pays for each, however short it is."""
        shapes = (sketch.run, *self.shapes(sketch).values())
        return max(math.prod(shape[:-1]) for shape in shapes)

    def axes(self, sketch: Sketch) -> tuple[int, list[int]]:
        """Among the sketch's sizes: the length of a row, and those that cores may share out."""
        count = len(sketch.sizes)
        # Numbers that no pattern has stand for the positions.
        shapes = self.shapes(sketch.with_sizes([-1 - position for position in range(count)]))
        varying = ([-1 - dim for dim in shape if dim < 0] for shape in shapes.values())
        inner = max(varying, key=len, default=[])[-1:] or [count - 1]
        return inner[0], [at for at in reversed(range(count)) if at != inner[0]]

    def _dims(self, name: str, pattern: Pattern, sketch: Sketch) -> Iterator[int]:
        for dim in pattern:
            if dim != ANY_DIMS:
                yield dim if isinstance(dim, int) else sketch.named[dim]
            elif stretch := sketch.stretches.get(name):
                run = [1 if axis in stretch.ones else size for axis, size in enumerate(sketch.run)]
                yield from run[stretch.dropped :]
            else:
                yield from sketch.run

    def _patterns(self, free: list[Input], example: Case | None) -> dict[str, Pattern]:
        patterns = {tensor.name: tensor.pattern.dims for tensor in self.inputs if tensor.pattern}
        unrelated = [tensor.name for tensor in free if tensor.name not in self.broadcast]
        for tensor in free:
            given = example.inputs.get(tensor.name, ()) if example else ()
            shape = given[0].shape if given and tensor.name in unrelated else None
            if shape is None:
                patterns[tensor.name] = (ANY_DIMS,)
            elif tensor.name in self.value_inputs:
                patterns[tensor.name] = shape
            else:
                # All that the example shows is which dims are equal.
                patterns[tensor.name] = tuple(f"={size}" if size > 1 else size for size in shape)
        return patterns

    def _ranks(self, column: Column) -> list[int]:
        """The lengths that the run may have, the most telling first."""
        with_run = {name for name, pattern in self.patterns.items() if ANY_DIMS in pattern}
        for tensor, cell in zip(self.inputs, column.inputs, strict=True):
            origin = tensor.origin_format or default_origin(cell.format or "ND")
            if tensor.name in with_run and origin != "ND":
                return [max(0, len(origin) - len(self.patterns[tensor.name]) + 1)]
        return [2, 1, 3, 1, 2, 4, 0, 5] if with_run else [0]

    def _attr_choices(self, attr: Attr, suite: Suite) -> list[Any]:
        if attr.name in suite.generation.attrs:
            return list(suite.generation.attrs[attr.name])
        choices = [attr.default, *(case.attrs.get(attr.name) for case in self.examples)]
        if attr.values:
            choices += [[v] if attr.type.startswith("list_") else v for v in attr.values]
        elif attr.type != "list_int" or not any(choice is not None for choice in choices):
            choices += _GUESSES.get(attr.type, [])
            if attr.type == "float" and not 0 < (attr.default or 0) <= _LARGEST_EPSILON:
                choices.append(-1.5)
        return list({repr(choice): choice for choice in choices if choice is not None}.values())
