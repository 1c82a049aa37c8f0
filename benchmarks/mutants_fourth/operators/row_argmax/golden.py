import numpy as np


def golden(x):
    return np.argmax(x, axis=1).astype(np.int32)
