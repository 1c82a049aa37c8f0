import numpy as np


def golden(x, gamma, epsilon):
    rstd = 1 / np.sqrt((x * x).mean(axis=1) + epsilon)
    return x * rstd[:, None] * gamma, rstd
