"""Keeps an index from naming a place twice where the last write would win.

Cores write in no fixed order, so no caller does that. A scatter that adds keeps its repeats.
"""

import math

import numpy as np
from msgspec.structs import replace

from opbuild.model.cases import Case, TensorData
from opbuild.model.prototype import Prototype
from opbuild.runtime.ports import Arrays
from opbuild.sim.kernel import Array
from opbuild.testing.cases.trial import Trial
from opbuild.testing.comparison.values import as_floats
from opbuild.testing.failure import CaseFailure


def updated_tensors(prototype: Prototype) -> dict[str, str]:
    """For each result that has a content before the kernel runs, the tensor that gives it."""
    outputs = (output for output in prototype.outputs if output.alias or output.prefilled)
    inputs = {tensor.name: tensor.name for tensor in prototype.inputs if tensor.in_place}
    return inputs | {output.name: output.alias or output.name for output in outputs}


def without_harmful_repeats(trial: Trial, case: Case, names: list[str]) -> Case | None:
    """`names` may be indices. None if their ranges are too short to do without repeats."""
    updated = updated_tensors(trial.inferred().declaration.prototype)
    indices = {
        name: case.inputs[name][0]
        for name in names
        if name not in updated.values() and _is_drawn_index(case.inputs.get(name, ()))
    }
    counts = {trial.inputs[name][0].shape[0] for name in indices}
    if not any(_depends_on_order(trial, updated, count) for count in counts):
        return case
    distinct = {
        name: (replace(data, is_distinct=True, mix=()),)
        for name, data in indices.items()
        if data.range and math.prod(data.shape or ()) <= data.range[1] - data.range[0] + 1
    }
    # The rows of a table of indices may name different places with the same numbers.
    has_table = any(math.prod((data.shape or ())[1:]) > 1 for data in indices.values())
    return replace(case, inputs={**case.inputs, **distinct}) if distinct or has_table else None


def _is_drawn_index(items: tuple[TensorData, ...]) -> bool:
    return len(items) == 1 and bool(items[0].range) and (items[0].shape or (0,))[0] > 1


def _depends_on_order(trial: Trial, updated: dict[str, str], count: int) -> bool:
    """Golden gets the `count` updates in reverse. Their target may have a row for each too."""
    inputs, forward = dict(trial.inputs), trial.golden
    for kept in (set(updated.values()), set()):
        trial.inputs = {
            name: arrays if name in kept else _reversed(arrays, count)
            for name, arrays in inputs.items()
        }
        try:
            backward = trial.run_golden()
        except CaseFailure:
            # Then an order is part of the data's meaning, as with offsets that rise.
            return False
        finally:
            trial.inputs = inputs
        if not kept:
            backward = {name: _reversed(arrays, count) for name, arrays in backward.items()}
        if all(_agree(forward, backward, name) for name in updated):
            return False
    return True


def _reversed(arrays: list[Array], count: int) -> list[Array]:
    return [array[::-1] if array.shape[:1] == (count,) else array for array in arrays]


def _agree(first: Arrays, second: Arrays, name: str) -> bool:
    pairs = zip(first.get(name, []), second.get(name, []), strict=False)
    return all(
        a.shape == b.shape and np.allclose(as_floats(a), as_floats(b), 1e-9, 1e-12, equal_nan=True)
        for a, b in pairs
    )
