op: ThresholdCustom
doc: Replaces each element that is at most the threshold by a fixed value. NaN stays NaN.

variants:
  T: [float16, float32]

inputs:
  x: {dtype: T}
attrs:
  threshold: {type: float, default: 0.5}
  value: {type: float, default: 0.0}
outputs:
  y: {dtype: T, shape: x.shape}

verify:
  - check: T == float32 or abs(value) <= 65504
    message: value must fit the dtype of x

kernel:
  mode: ascendc
  file: threshold_custom.cpp

tiling:
  let:
    share: max(128, align_up(ceil_div(x.size, soc.cores), 128))
  data:
    total: x.size
    share: share
    tile: min(share, 8192)
    threshold: {type: float32, value: threshold}
    value: {type: float32, value: value}
  block_dim: max(1, ceil_div(x.size, share))
