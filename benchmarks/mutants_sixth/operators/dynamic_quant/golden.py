import numpy as np


def golden(x):
    # The quotient is defined in float32, which decides on which side of a tie it falls.
    x = x.astype(np.float32)
    scale = np.abs(x).max(axis=1, initial=0) / np.float32(127)
    divisor = np.where(scale == 0, np.float32(1), scale)
    levels = np.nan_to_num(np.rint(x / divisor[:, np.newaxis]))
    return levels.clip(-128, 127).astype(np.int8), scale
