"""What can vary in an operator's cases, as far as op.yaml and the named cases tell."""

import math
import re
from collections.abc import Iterator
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


class Space:
    def __init__(self, operator: Operator, suite: Suite, config: SocConfig, column: Column) -> None:
        declaration = Declaration(operator)
        self.prototype: Prototype = declaration.prototype
        # An INI may leave trailing optional inputs out.
        self.inputs = self.prototype.inputs[: len(column.inputs)]
        self.examples = [case for case in suite.cases if case.error is None and case.inputs]

        rules = declaration.rules
        inference = [term.text for term in (*rules.inference_terms(), *rules.lets.values())]
        tiling = [term.text for term in rules.tiling_terms()]
        tiling += [t.text for kernel in rules.kernels[config.soc] for t in kernel.lets.values()]
        # A number in a rule is usually a limit or a tile size.
        numbers = re.findall(r"(?<![\w.])\d{1,7}(?![\w.])", " ".join(inference + tiling))
        self.constants = sorted({int(number) for number in numbers if int(number) > 2})

        dependencies = declaration.dependencies
        self.value_inputs = {*dependencies.infer, *dependencies.tiling}
        broadcasts = " ".join(text for text in inference if "broadcast" in text)
        free = [tensor for tensor in self.inputs if not (tensor.pattern or tensor.equal_shape)]
        self.broadcast = [t.name for t in free if re.search(rf"\b{t.name}_?\b", broadcasts)]
        self.patterns = self._patterns(free)
        dims = (dim for pattern in self.patterns.values() for dim in pattern)
        self.names = list(dict.fromkeys(d for d in dims if isinstance(d, str) and d != ANY_DIMS))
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

    def shapes(self, sketch: Sketch) -> dict[str, Shape]:
        """Inputs whose shape is an expression are left to the caller."""
        return {
            name: tuple(self._dims(name, pattern, sketch))
            for name, pattern in self.patterns.items()
            if name not in sketch.absent
        }

    def elements(self, sketch: Sketch) -> int:
        """The size of the largest input, or of what broadcasting makes of them."""
        return max([math.prod(sketch.run), *map(math.prod, self.shapes(sketch).values())])

    def rows(self, sketch: Sketch) -> int:
        """A kernel that works row by row pays for each, however short it is."""
        shapes = (sketch.run, *self.shapes(sketch).values())
        return max(math.prod(shape[:-1]) for shape in shapes)

    def _dims(self, name: str, pattern: Pattern, sketch: Sketch) -> Iterator[int]:
        for dim in pattern:
            if dim != ANY_DIMS:
                yield dim if isinstance(dim, int) else sketch.named[dim]
            elif stretch := sketch.stretches.get(name):
                run = [1 if axis in stretch.ones else size for axis, size in enumerate(sketch.run)]
                yield from run[stretch.dropped :]
            else:
                yield from sketch.run

    def _patterns(self, free: list[Input]) -> dict[str, Pattern]:
        patterns = {tensor.name: tensor.pattern.dims for tensor in self.inputs if tensor.pattern}
        unrelated = [tensor.name for tensor in free if tensor.name not in self.broadcast]
        example = next((case for case in self.examples if _differ(case, unrelated)), None)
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


def _differ(case: Case, names: list[str]) -> bool:
    return len({data.shape for name in names for data in case.inputs.get(name, ())[:1]}) > 1
