import math

import numpy as np


def golden(x):
    return np.concatenate([t.reshape(len(t), math.prod(t.shape[1:])) for t in x], axis=1)
