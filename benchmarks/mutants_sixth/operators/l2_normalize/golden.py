import numpy as np


def golden(x, epsilon):
    norm = np.sqrt((x * x).sum(axis=1, keepdims=True))
    return x / np.maximum(norm, epsilon)
