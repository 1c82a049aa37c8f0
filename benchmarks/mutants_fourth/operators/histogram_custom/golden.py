import numpy as np


def golden(x, bins, low, high):
    # The kernel gets its attributes as float32.
    low, high = float(np.float32(low)), float(np.float32(high))
    values = x.astype(np.float64).ravel()
    inside = values[(values >= low) & (values <= high)]
    positions = ((inside - low) * bins / (high - low)).astype(np.int64)
    return np.bincount(np.minimum(positions, bins - 1), minlength=bins).astype(np.int32)
