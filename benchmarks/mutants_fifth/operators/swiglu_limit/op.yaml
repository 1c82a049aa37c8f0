op: SwigluLimit
doc: >
  A clamped SwiGLU, gate * sigmoid(1.702 * gate) * (up + 1). Each row of x holds the gates and then
  the up values. Gates are capped at limit, and up values are kept within limit of zero.

variants:
  T: [float16, float32]

inputs:
  x: {dtype: T, shape: [R, 2, H]}
attrs:
  limit: {type: float, default: 7.0}
outputs:
  y: {dtype: T, shape: [R, H]}

verify:
  - check: 0 < limit <= 200
    message: limit must be positive, and its square must fit float16
  - check: H < 268435456
    message: a row must fit the stride of a copy

kernel: {mode: ascendc, file: swiglu_limit.cpp}

tiling:
  let:
    rows_per_core: max(1, ceil_div(R, soc.cores))
    # Rows of a tile start on a block in both dtypes.
    pitch: min(4096, align_up(max(H, 1), 16))
  data:
    rows: R
    rows_per_core: rows_per_core
    hidden: H
    tile_rows: 4096 // pitch
    tile_columns: pitch
    limit: {type: float32, value: limit}
  block_dim: max(1, ceil_div(R, rows_per_core))
