op: AddList
doc: Adds a list of tensors of one shape, in order and in float32, and rounds the sum once.

variants:
  T: [float16, float32]

inputs:
  x: {dtype: T, kind: dynamic}
outputs:
  y:
    dtype: T
    shape: x[0].shape

verify:
  - check: len(x) >= 1
    message: the list must not be empty
  - check: all(t.shape == x[0].shape for t in x)
    message: the tensors must have one shape

kernel:
  mode: ascendc
  file: add_list.cpp

tiling:
  let:
    share: max(512, align_up(ceil_div(y.size, soc.cores), 512))
  data:
    terms: len(x)
    total: y.size
    share: share
    tile: min(share, 6144)
  block_dim: max(1, ceil_div(y.size, share))
