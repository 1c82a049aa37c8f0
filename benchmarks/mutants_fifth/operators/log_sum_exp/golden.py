import numpy as np


def golden(x):
    largest = x.max(axis=1, initial=-np.inf)
    shift = np.where(np.isfinite(largest), largest, 0)
    with np.errstate(divide="ignore", over="ignore"):
        return np.log(np.exp(x - shift[:, None]).sum(axis=1)) + shift
