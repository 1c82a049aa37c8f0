import numpy as np


def golden(x):
    total = x[0].astype(np.float32)
    for term in x[1:]:
        total = total + term.astype(np.float32)
    return total
