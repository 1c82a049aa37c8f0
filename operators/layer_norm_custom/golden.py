import numpy as np


def golden(x, gamma, beta, epsilon):
    centred = x - x.mean(axis=-1, keepdims=True)
    variance = (centred**2).mean(axis=-1, keepdims=True)
    # In place, since a large case has room for few copies in float64.
    centred /= np.sqrt(variance + epsilon)
    centred *= gamma
    return centred + beta
