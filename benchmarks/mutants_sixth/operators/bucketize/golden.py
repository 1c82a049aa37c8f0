import numpy as np


def golden(x, boundaries, right):
    return np.searchsorted(np.sort(boundaries), x, side="right" if right else "left")
