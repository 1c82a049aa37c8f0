generate:
  ranges:
    positions: [0, P - 1]
