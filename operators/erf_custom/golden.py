import math

import numpy as np


def golden(x):
    # Without `out`, NumPy would keep a Python float for each element.
    return np.frompyfunc(math.erf, 1, 1)(x, out=np.empty_like(x), casting="unsafe")
