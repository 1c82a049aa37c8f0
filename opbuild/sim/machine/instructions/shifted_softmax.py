"""The formulas of SoftmaxFlashV3, which shifts each part of a row by its mean.

Each takes the number of the loop, the rows, the statistics that it needs, and alpha.
"""

import numpy as np

from opbuild.sim.machine.instructions.norm_formulas import row_sums, wide
from opbuild.sim.machine.numbers.conversion import Array

PARTS, HEAD_ELEMENTS = 8, 512
_LANES = 64


def _gain(alpha: Array) -> Array:
    return np.asarray(alpha / (1 - alpha))


def _part_means(rows: Array) -> Array:
    """After the first 512 elements, each 64 give a block to every part, as the reference says."""
    *leading, length = rows.shape
    head = wide(rows[..., :HEAD_ELEMENTS]).reshape(*leading, _LANES, -1).sum(axis=-1)
    rest = wide(rows[..., HEAD_ELEMENTS:]).reshape(*leading, -1, _LANES).sum(axis=-2)
    sums = (head + rest).reshape(*leading, PARTS, -1).sum(axis=-1)
    return np.asarray(sums * np.float32(PARTS / length))


def _row_mean(rows: Array) -> Array:
    return np.asarray(row_sums(_part_means(rows)) / PARTS)


def _shifted(rows: Array, mean: Array, alpha: Array) -> Array:
    """The rows as seen from the running mean."""
    own = _row_mean(rows)
    shifts = np.repeat((own - _part_means(rows)) * _gain(alpha), rows.shape[-1] // PARTS, axis=-1)
    return np.asarray(wide(rows) - shifts + (own - mean) * _gain(alpha))


def mean(loop: int, rows: Array, old_mean: Array | None = None) -> Array:
    if old_mean is None:
        return _row_mean(rows)
    return np.asarray((old_mean * (loop - 1) + _row_mean(rows)) * np.float32(1 / loop))


def _old_maximum(loop: int, rows: Array, old_mean: Array, old_max: Array, alpha: Array) -> Array:
    return np.asarray(old_max + (old_mean - mean(loop, rows, old_mean)) * _gain(alpha))


def maximum(loop: int, rows: Array, *rest: Array) -> Array:
    """For an update, the old mean and maximum come before alpha."""
    *old, alpha = rest
    own = _shifted(rows, mean(loop, rows, *old[:1]), alpha).max(axis=-1, keepdims=True)
    return np.asarray(np.maximum(own, _old_maximum(loop, rows, *rest)) if old else own)


def decay(loop: int, rows: Array, *rest: Array) -> Array:
    return np.asarray(np.exp(_old_maximum(loop, rows, *rest) - maximum(loop, rows, *rest)))


def powers(loop: int, rows: Array, new_mean: Array, new_max: Array, alpha: Array) -> Array:
    return np.asarray(np.exp(_shifted(rows, new_mean, alpha) - new_max))


def total(loop: int, rows: Array, *rest: Array) -> Array:
    """For an update, the old mean, maximum and sum come before alpha."""
    *old, alpha = rest
    top = maximum(loop, rows, *old[:2], alpha)
    own = row_sums(powers(loop, rows, mean(loop, rows, *old[:1]), top, alpha))
    return np.asarray(decay(loop, rows, *old[:2], alpha) * old[2] + own) if old else own
