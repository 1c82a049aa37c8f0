def golden(table, indices):
    return table[indices]
