"""Sorting by falling score. Of equal scores, the earlier one comes first.

Older chips sort proposals of 8 elements: x1, y1, x2, y2, score, label and two spare. Newer ones
sort pairs of 8 bytes: a score, and from byte 4 an index. Where a score is garbage, so is every
place in the result that its record could have taken.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.buffers import Operand
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, BYTE, Pattern, contiguous, strided
from opbuild.sim.machine.memory.taint import Tainted, as_bytes, per_byte, per_element
from opbuild.sim.machine.numbers.conversion import Array, NumpyDType
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.lanes import REPEATS, dtypes_of
from opbuild.sim.machine.operations.operation import Operation, Port, Procedure, Steps
from opbuild.sim.machine.operations.table import (
    Instruction,
    OperandTypes,
    common_dtype,
    declare,
    listed_as,
    require_intrinsic,
    require_space,
)

PROPOSALS_PER_REPEAT = 16
FIELDS = 8
_SCORE = 4
_PAIRS_PER_REPEAT = 32
_PAIR_BYTES = 8
_INDEX_AT_BYTE = 4
_RUNS = 4


def proposals(dtype: NumpyDType, repeats: int, fields: int = FIELDS) -> Pattern:
    """The first `fields` of each."""
    size = FIELDS * dtype.itemsize
    shape = (repeats, PROPOSALS_PER_REPEAT, fields)
    return strided(dtype, shape, (PROPOSALS_PER_REPEAT * size, size, dtype.itemsize))


class _Field(Steps):
    """Copies between a vector and one field of the proposals that are operand `holder`."""

    def __init__(self, dtype: NumpyDType, repeats: int, field: int, holder: int) -> None:
        count, size = repeats * PROPOSALS_PER_REPEAT, dtype.itemsize
        patterns, shifts = [contiguous(dtype, (1, count))] * 2, [0, 0]
        # The field itself is not aligned, so the start of the proposals is checked apart.
        patterns[holder] = strided(dtype, (1, count), (0, FIELDS * size), size)
        shifts[holder] = field * size
        super().__init__([(Computation(patterns, lambda values: values, taint=None), shifts)])
        self._holder = holder

    def apply(self, port: Port, operands: Sequence[Any], scalars: Sequence[Any]) -> None:
        buffer, offsets = operands[self._holder]
        for offset in [offsets] if isinstance(offsets, int) else offsets:
            if offset % BLOCK_BYTES:
                buffer.admit(int(offset), contiguous(BYTE, (1,)), writes=not self._holder)
        super().apply(port, operands, scalars)


def _plan_field(
    holder: int, chip: Chip, types: OperandTypes, repeats: int, field: int
) -> Operation:
    return _Field(dtypes_of(types)[0], repeats, field, holder) if repeats else Operation()


def _accepts_extract(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    listed_as("vextract")(chip, types, parameters)
    reachable = chip.abilities.extracts_scores or (parameters["mode_number"] or 0) < _SCORE
    require(reachable, f"{chip.name} can extract only coordinates", "unsupported-on-soc")


def _falling(scores: Array) -> Array:
    return np.argsort(-scores.astype(np.float32), axis=-1, kind="stable")


def _in_order(records: Array, order: Array) -> Array:
    places = order.reshape((1,) * (records.ndim - order.ndim - 1) + order.shape + (1,))
    return np.take_along_axis(records, places, axis=-2)


def _sorted_taint(records: Array, score_taint: Array, order: Array) -> Array:
    unordered = per_element(score_taint).max(axis=-1)[..., None, None]
    return np.where(unordered, per_byte(unordered, records.dtype), _in_order(records, order))


def _plan_proposals(chip: Chip, types: OperandTypes, repeats: int) -> Operation:
    def compute(records: Array) -> Array:
        return _in_order(records, _falling(records[..., _SCORE]))

    def taint(port: Port, result: Array, values: Sequence[Array], taints: Sequence[Array]) -> Array:
        return _sorted_taint(taints[0], taints[0][..., _SCORE], _falling(values[0][..., _SCORE]))

    if not repeats:
        return Operation()
    return Computation([proposals(dtypes_of(types)[0], repeats)] * 2, compute, taint)


def _accepts_pairs(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    require_space(types)
    require_intrinsic(chip, "vbitsort32", common_dtype(types[:2]))
    require(types[2][1] == "uint32", f"the indices must be uint32, not {types[2][1]}")


def _paired(scores: Array, indices: Array) -> Array:
    pairs = np.zeros((*np.broadcast_shapes(scores.shape, indices.shape), _PAIR_BYTES), BYTE)
    pairs[..., : scores.itemsize] = as_bytes(scores)
    pairs[..., _INDEX_AT_BYTE:] = as_bytes(indices)
    return pairs


def _plan_pairs(chip: Chip, types: OperandTypes, repeats: int) -> Operation:
    def compute(scores: Array, indices: Array) -> Array:
        return _in_order(_paired(scores, indices), _falling(scores))

    def taint(port: Port, result: Array, values: Sequence[Array], taints: Sequence[Array]) -> Array:
        return _sorted_taint(_paired(*taints), taints[0], _falling(values[0]))

    if not repeats:
        return Operation()
    shape = (repeats, _PAIRS_PER_REPEAT)
    sources = [contiguous(dtype, shape) for dtype in dtypes_of(types[1:])]
    return Computation([contiguous(BYTE, (*shape, _PAIR_BYTES)), *sources], compute, taint)


class _Merge:
    """Always takes the best head of a run. It gives how many records it took from each."""

    def __init__(
        self,
        dtype: NumpyDType,
        layout: tuple[int, int],
        lengths: Sequence[int],
        repeats: int,
        suspends: bool,
    ) -> None:
        self._dtype, self._repeats, self._suspends = dtype, repeats, suspends
        self._fields, self._score = layout
        self._numbers = [number for number, length in enumerate(lengths) if length]
        self._ends = np.cumsum([lengths[number] for number in self._numbers])
        self._starts = np.append(0, self._ends[:-1])
        self._runs = [self._records(lengths[number]) for number in self._numbers]

    def _records(self, count: int) -> Pattern:
        size = self._fields * self._dtype.itemsize
        steps = (int(self._ends[-1]) * size, size, self._dtype.itemsize)
        return strided(self._dtype, (self._repeats, count, self._fields), steps, size)

    def __call__(
        self, machine: Machine, operands: Sequence[Operand], scalars: Sequence[Any]
    ) -> list[Any]:
        sources = [operands[1 + number] for number in self._numbers]
        loaded = [machine.load(*pair) for pair in zip(sources, self._runs, strict=True)]
        # A record that is out of order cannot overtake those before it in its own run.
        keys = [
            np.minimum.accumulate(run[..., self._score].astype(np.float32), axis=-1)
            for run, _ in loaded
        ]
        order = _falling(np.concatenate(keys, axis=-1))
        if self._suspends:
            order = order[:, : np.isin(order[0], self._ends - 1).argmax() + 1]
        written = self._records(order.shape[1])
        self._check_overlap(machine, operands[0], written, sources)
        taint, doubt = None, 0
        if any(marks is not None for _, marks in loaded):
            parts = [np.zeros(r.shape, written.shadow_dtype) if t is None else t for r, t in loaded]
            taint, doubt = self._taint(np.concatenate(parts, axis=1), order)
        records = np.concatenate([run for run, _ in loaded], axis=1)
        machine.store(operands[0], written, _in_order(records, order), taint)
        counts = np.zeros(_RUNS, np.int64)
        taken = np.searchsorted(self._ends, order[0], side="right")
        counts[self._numbers] = np.bincount(taken, minlength=len(self._numbers))
        return [Tainted(n, machine.origins[doubt]) if doubt else n for n in counts.tolist()]

    def _taint(self, marks: Array, order: Array) -> tuple[Array, int]:
        """The order is in doubt from when a garbage score becomes the head of its run."""
        scores = per_element(marks[..., self._score])
        following = np.roll(scores, -1, axis=-1)
        following[:, self._ends - 1] = 0
        exposed = np.take_along_axis(following, order[:, :-1], axis=-1)
        at_first = scores[:, self._starts].max(axis=-1, keepdims=True)
        doubt = np.maximum.accumulate(np.hstack([at_first, exposed]), axis=-1)[..., None]
        taint = np.where(doubt, per_byte(doubt, marks.dtype), _in_order(marks, order))
        return taint, int(doubt.max())

    def _check_overlap(
        self, machine: Machine, target: Operand, written: Pattern, sources: Sequence[Operand]
    ) -> None:
        for source, run in zip(sources, self._runs, strict=True):
            if machine.distance(target, written, source, run) is not None:
                name = target[0].name
                machine.report("overlap", "error", name, f"a merge overwrites a run, in {name}")


def _plan_merge(
    of_pairs: bool,
    chip: Chip,
    types: OperandTypes,
    lengths: Sequence[int],
    valid_bits: int,
    suspends: bool,
    repeats: int,
) -> Operation:
    dtype = dtypes_of(types)[0]
    lengths = lengths[: valid_bits.bit_length()]
    if not (repeats and any(lengths)):
        return Procedure(lambda *_: [0] * _RUNS)
    message = "suspending a merge that has an empty run is not modelled"
    require(all(lengths) or not suspends, message, "unsupported")
    # Only four full runs of one length can repeat.
    if suspends or tuple(lengths) != (lengths[0],) * _RUNS:
        repeats = 1
    layout = (_PAIR_BYTES // dtype.itemsize, 0) if of_pairs else (FIELDS, _SCORE)
    return Procedure(_Merge(dtype, layout, lengths, repeats, suspends))


def _declare_merge(name: str, intrinsic: str, of_pairs: bool, longest: int) -> None:
    def accepts(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
        listed_as(intrinsic)(chip, types, parameters)
        bits = parameters["valid_bit"]
        require(bits in (None, 1, 3, 7, 15), f"valid_bit must be 1, 3, 7 or 15, not {bits}")

    parameters = {
        "element_lengths": range(longest + 1),
        "valid_bit": None,
        "if_exhausted_suspension": None,
        "repeat_times": REPEATS,
    }
    operands = ("dst", *(f"src{number}" for number in range(_RUNS)))
    declare(Instruction(name, "V", operands, parameters, accepts, partial(_plan_merge, of_pairs)))


_REPEATED = {"repeat_times": REPEATS}
_OF_FIELD = _REPEATED | {"mode_number": range(6)}
_UNARY = ("dst", "src")

declare(
    Instruction("vconcat", "V", _UNARY, _OF_FIELD, listed_as("vconcat"), partial(_plan_field, 0))
)
declare(Instruction("vextract", "V", _UNARY, _OF_FIELD, _accepts_extract, partial(_plan_field, 1)))
declare(Instruction("vrpsort16", "V", _UNARY, _REPEATED, listed_as("vbitsort"), _plan_proposals))
declare(
    Instruction(
        "vsort32", "V", ("dst", "scores", "indices"), _REPEATED, _accepts_pairs, _plan_pairs
    )
)
_declare_merge("vmrgsort4", "vmrgsort4", of_pairs=False, longest=4095)
_declare_merge("vmrgsort", "vmrgsort4v2", of_pairs=True, longest=65535)
