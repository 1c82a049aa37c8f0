op: GreaterEqualCustom
doc: Whether each element of x is at least that of y. A comparison with NaN is false.

variants:
  T: [float16, float32, int32]

inputs:
  x: {dtype: T}
  y: {dtype: T, shape: x.shape}
outputs:
  z: {dtype: bool, shape: x.shape}

kernel:
  mode: ascendc
  file: greater_equal.cpp

tiling:
  let:
    share: max(256, align_up(ceil_div(x.size, soc.cores), 256))
  data:
    total: x.size
    share: share
    tile: min(share, 4096)
  block_dim: max(1, ceil_div(x.size, share))
