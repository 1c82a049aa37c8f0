def golden(x):
    return x.max(axis=0)
