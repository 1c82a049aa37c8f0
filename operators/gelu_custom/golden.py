import math

import numpy as np


def erf(x):
    """NumPy has none. Without `out`, it would keep a Python float for each element."""
    return np.frompyfunc(math.erf, 1, 1)(x, out=np.empty_like(x), casting="unsafe")


def golden(x):
    return x * (1 + erf(x / math.sqrt(2))) / 2
