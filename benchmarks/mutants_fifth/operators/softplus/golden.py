import numpy as np


def golden(x, beta, threshold):
    with np.errstate(over="ignore", invalid="ignore"):
        # The result jumps at the threshold, so the side is decided in float32 by definition.
        is_linear = x.astype(np.float32) * np.float32(beta) > np.float32(threshold)
        return np.where(is_linear, x, np.logaddexp(0, beta * x) / beta)
