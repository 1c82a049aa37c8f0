import numpy as np


def golden(x, lower, upper):
    return [np.minimum(np.maximum(tensor, lower), upper) for tensor in x]
