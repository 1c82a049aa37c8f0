import numpy as np


def golden(x, limit):
    gate = np.minimum(x[:, 0], limit)
    up = np.clip(x[:, 1], -limit, limit)
    with np.errstate(over="ignore", invalid="ignore"):
        return gate / (1 + np.exp(-1.702 * gate)) * (up + 1)
