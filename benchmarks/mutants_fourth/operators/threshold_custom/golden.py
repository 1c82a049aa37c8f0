import numpy as np


def golden(x, threshold, value):
    # The kernel gets its attributes as float32.
    return np.where(x <= np.float32(threshold), np.float32(value), x)
