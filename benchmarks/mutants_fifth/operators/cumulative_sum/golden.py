import numpy as np


def golden(x, axis, exclusive, reverse):
    step = -1 if reverse else 1
    lines = np.moveaxis(x, axis, 0)[::step]
    with np.errstate(invalid="ignore"):
        sums = np.cumsum(lines, axis=0, dtype=x.dtype)
    if exclusive:
        sums = np.concatenate([np.zeros_like(sums[:1]), sums[:-1]])
    return np.moveaxis(sums[::step], 0, axis)
