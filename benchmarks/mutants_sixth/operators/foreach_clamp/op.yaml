op: ForeachClamp
doc: >
  Clamps every tensor of a list, as gradient clipping does. NaN stays NaN, and upper wins where the
  bounds cross.

variants:
  T: [float16, float32]

inputs:
  x: {dtype: T, kind: dynamic}
attrs:
  lower: {type: float, default: -1.0}
  upper: {type: float, default: 1.0}
outputs:
  y:
    dtype: T
    kind: dynamic
    count: len(x)
    shape: x[index].shape

verify:
  - check: len(x) >= 1
    message: the list must not be empty
  - check: all(t.rank <= 8 for t in x)
    message: the kernel has room for eight dimensions

kernel:
  mode: ascendc
  file: foreach_clamp.cpp

tiling:
  let:
    total: sum(t.size for t in x)
    share: max(256, align_up(ceil_div(total, soc.cores), 256))
  data:
    tensors: len(x)
    share: share
    tile: min(share, 8192)
    lower: {type: float32, value: lower}
    upper: {type: float32, value: upper}
  block_dim: max(1, ceil_div(total, share))
