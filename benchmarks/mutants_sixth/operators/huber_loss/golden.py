import numpy as np


def golden(prediction, target, weight, delta):
    error = np.abs(prediction - target)
    loss = np.where(error <= delta, error * error / 2, delta * (error - delta / 2))
    weight = weight[:, np.newaxis]
    return np.where(weight == 0, 0, loss * weight)
