op: Twice
variants:
  T: [float16, float32]
inputs:
  x: {dtype: T}
attrs:
  bias: {type: float, default: 0.0}
outputs:
  y: {dtype: T, shape: x.shape}
tiling:
  data: {size: x.size}
  block_dim: 1
kernel: {mode: ascendc, file: twice.cpp}
