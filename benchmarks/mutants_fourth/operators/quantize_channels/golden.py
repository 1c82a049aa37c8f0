import numpy as np


def golden(x, scale, zero_point, narrow_range):
    with np.errstate(all="ignore"):
        quotient = x.astype(np.float32) / scale.astype(np.float32)
    steps = np.rint(np.where(np.isnan(quotient), 0, quotient))
    lowest = -127 if narrow_range else -128
    return np.clip(steps + zero_point, lowest, 127).astype(np.int8)
