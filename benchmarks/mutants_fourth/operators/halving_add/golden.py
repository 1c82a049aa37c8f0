import numpy as np


def golden(a, b, round_up):
    total = a.astype(np.int64) + b.astype(np.int64) + int(round_up)
    return (total // 2).astype(a.dtype)
