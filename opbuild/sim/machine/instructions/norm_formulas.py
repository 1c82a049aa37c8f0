"""The formulas of the library's norms and their gradients. All work in float32, along rows.

Each takes its options first, then its tensors, and its scalars last.
"""

import numpy as np

from opbuild.sim.machine.instructions.reductions import tree_sum
from opbuild.sim.machine.numbers.conversion import Array

_FLOAT = np.float32
_BLOCK_FLOATS = 8


def wide(values: Array) -> Array:
    return values.astype(_FLOAT, copy=False)


def row_sums(rows: Array) -> Array:
    return tree_sum(rows, False)[..., None]


def rms_norm(length: int, rows: Array, gamma: Array, epsilon: Array) -> Array:
    squares = row_sums(np.square(wide(rows)[..., :length])) * _FLOAT(1 / length)
    return np.asarray(wide(rows) * np.exp(np.log(squares + epsilon) * -0.5) * wide(gamma))


def mean(length: int, rows: Array) -> Array:
    """LayerNorm adds the padding too, and divides by the length without it."""
    return row_sums(wide(rows) * _FLOAT(1 / length))


def variance(length: int, rows: Array) -> Array:
    return mean(length, np.square(wide(rows) - mean(length, rows)))


def rstd(variances: Array, epsilon: Array) -> Array:
    return np.asarray(1 / np.sqrt(wide(variances) + epsilon))


def standardized(rows: Array, means: Array, variances: Array, epsilon: Array) -> Array:
    return np.asarray((wide(rows) - wide(means)) * rstd(variances, epsilon))


def layer_norm(length: int, rows: Array, gamma: Array, beta: Array, epsilon: Array) -> Array:
    scaled = standardized(rows, mean(length, rows), variance(length, rows), epsilon)
    return np.asarray(scaled * wide(gamma) + wide(beta))


def rstd_of_rows(length: int, rows: Array, epsilon: Array) -> Array:
    return rstd(variance(length, rows[..., :length]), epsilon)


def normalized(roles: tuple[str, ...], rows: Array, means: Array, *rest: Array) -> Array:
    """`rest` is the rstd, and then the factors that `roles` names."""
    result = (wide(rows) - means) * rest[0]
    for role, factor in zip(roles, rest[1:], strict=True):
        result = result * wide(factor) if role == "gamma" else result + wide(factor)
    return np.asarray(result)


def without_padding(length: int, rows: Array) -> Array:
    """The library multiplies by 0, which leaves a NaN as it is."""
    return np.asarray(wide(rows) * (np.arange(rows.shape[-1]) < length))


def _with_residual(rows: Array, sublayer: Array, alpha: Array) -> Array:
    return np.asarray(wide(rows) * alpha + wide(sublayer))


def deep_mean(length: int, *operands: Array) -> Array:
    return mean(length, _with_residual(*operands)[..., :length])


def deep_variance(length: int, *operands: Array) -> Array:
    return variance(length, _with_residual(*operands)[..., :length])


def deep_norm(length: int, *operands: Array) -> Array:
    rows, sublayer, gamma, beta, alpha, epsilon = operands
    total = _with_residual(rows, sublayer, alpha)
    counted = total[..., :length]
    scaled = standardized(total, mean(length, counted), variance(length, counted), epsilon)
    return np.asarray(scaled * wide(gamma) + wide(beta))


def layer_norm_gradient(length: int, *operands: Array) -> Array:
    dy, rows, means, variances, gamma, epsilon = map(wide, operands)
    weighted, centred, factor = dy * gamma, rows - means, rstd(variances, epsilon)
    share = _FLOAT(1 / length)
    by_variance = row_sums(-0.5 * weighted * centred * factor**3)
    by_mean = row_sums(-weighted * factor) + by_variance * share * row_sums(-2 * centred)
    return np.asarray(weighted * factor + by_variance * 2 * share * centred + by_mean * share)


def column_sums(rows: Array, weights: Array | None = None) -> Array:
    terms = wide(rows) if weights is None else wide(rows) * wide(weights)
    return np.asarray(np.cumsum(terms, axis=-2)[..., -1:, :])


def running_mean(rows: Array, means: Array, share: Array) -> Array:
    return np.asarray((wide(rows) - means) * share + means)


def running_squares(rows: Array, means: Array, squares: Array, share: Array) -> Array:
    after = wide(rows) - running_mean(rows, means, share)
    return np.asarray((wide(rows) - means) * after + squares)


def as_block(values: Array) -> Array:
    """WelfordFinalize gives a block, with zeros after its one value."""
    return np.asarray(np.where(np.arange(_BLOCK_FLOATS) == 0, values, values.dtype.type(0)))


# For runs of lanes: how many lanes, and how many samples each of them has seen.
Counts = tuple[tuple[int, int], ...]


def _counts_of(runs: Counts, given: list[Array]) -> Array:
    if given:
        return wide(given[0])
    lanes, samples = zip(*runs, strict=True)
    return np.repeat(np.array(samples, _FLOAT), lanes)


def _pooled_mean(runs: Counts, means: Array, given: list[Array], share: Array) -> Array:
    """With one run, `share` is that of a lane, and otherwise that of a sample."""
    return row_sums(means * share if len(runs) == 1 else means * _counts_of(runs, given) * share)


def final_mean(runs: Counts, means: Array, *rest: Array) -> Array:
    """Without runs, a tensor of counts follows the means."""
    *given, share = rest
    return as_block(_pooled_mean(runs, means, given, share))


def final_variance(runs: Counts, means: Array, squares: Array, *rest: Array) -> Array:
    *given, share, sample_share = rest
    spread = np.square(means - _pooled_mean(runs, means, given, share)) * _counts_of(runs, given)
    return as_block(row_sums((spread + squares) * sample_share))
