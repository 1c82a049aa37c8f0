op: PadColumns
doc: Puts columns of one value before and after each row.

variants:
  T: [float16, float32]

inputs:
  x: {dtype: T, shape: [R, C]}
attrs:
  before: {type: int, default: 1}
  after: {type: int, default: 1}
  fill: {type: float, default: 0.0}
let:
  width: before + C + after
outputs:
  y: {dtype: T, shape: [R, width]}

verify:
  - check: before >= 0 and after >= 0
    message: a margin must not be negative
  - check: width * x.itemsize < 4294967296
    message: a row must fit the stride of a copy

kernel:
  mode: ascendc
  file: pad_columns.cpp

tiling:
  let:
    tile: 65536 // x.itemsize
    # A row of a tile starts on a block.
    strip: min(tile, align_up(max(1, C, before, after), 32 // x.itemsize))
    rows_per_core: max(1, ceil_div(R, soc.cores))
  data:
    rows: R
    rows_per_core: rows_per_core
    rows_per_tile: min(rows_per_core, tile // strip)
    strip: strip
    columns: C
    before: before
    after: after
    fill: {type: float32, value: fill}
  block_dim: max(1, ceil_div(R, rows_per_core))
