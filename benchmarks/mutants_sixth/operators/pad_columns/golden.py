import numpy as np


def golden(x, before, after, fill):
    return np.pad(x, [(0, 0), (before, after)], constant_values=fill)
