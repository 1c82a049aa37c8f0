generate:
  ranges:
    indices: [-R, R - 1]
