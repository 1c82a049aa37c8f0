import numpy as np


def golden(x, mask, value):
    return np.where(mask != 0, value[0], x)
