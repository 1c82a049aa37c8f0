def golden(x, left, right):
    return x[:, left : x.shape[1] - right]
