op: MaskedFillCustom
doc: Puts value into x wherever mask is not zero. One mask serves the whole batch.

variants:
  T: [float16, float32, int32]

inputs:
  x:     {dtype: T, shape: [B, Q, K]}
  mask:  {dtype: int8, shape: [Q, K]}
  value: {dtype: T, shape: [1]}
outputs:
  y: {dtype: T, shape: x.shape}

kernel: {mode: ascendc, file: masked_fill.cpp}

tiling:
  let:
    # A comparison takes whole repeats of 128 halves.
    share: max(128, align_up(ceil_div(mask.size, soc.cores), 128))
  data:
    batch: B
    plane: mask.size
    share: share
    tile: min(share, 4096)
  block_dim: max(1, ceil_div(mask.size, share))
