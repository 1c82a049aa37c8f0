op: Twice
inputs:
  x: {dtype: float32}
outputs:
  y: {alias: x}
kernel: {mode: ascendc, file: twice.cpp}
tiling:
  data: {size: x.size}
  block_dim: 1
