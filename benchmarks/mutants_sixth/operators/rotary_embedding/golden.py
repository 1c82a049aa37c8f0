import numpy as np

LARGEST = float(np.finfo(np.float16).max)


def golden(x, positions, table):
    cos, sin = np.split(table[positions][:, np.newaxis], 2, axis=-1)
    low, high = np.split(x, 2, axis=-1)
    y = np.concatenate([low * cos - high * sin, high * cos + low * sin], axis=-1)
    return np.where(np.isfinite(y), y.clip(-LARGEST, LARGEST), y)
