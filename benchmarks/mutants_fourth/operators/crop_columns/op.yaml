op: CropColumns
doc: Drops columns from the left and the right of a matrix.

variants:
  T: [int8, float16, float32]

inputs:
  x: {dtype: T, shape: [R, C]}
attrs:
  left: {type: int, default: 1}
  right: {type: int, default: 0}
let:
  width: C - left - right
outputs:
  y: {dtype: T, shape: [R, width]}

verify:
  - check: left >= 0 and right >= 0 and width >= 0
    message: the margins must lie inside the matrix
  - check: max(R, 1) * max(C, 1) * x.itemsize <= 1073741824
    message: offsets and gaps must fit the int32 flowtable

kernel:
  mode: tik
  file: crop_columns.py

tiling:
  type: int32
  let:
    rows_per_core: max(1, ceil_div(R, soc.cores))
    cores: max(1, ceil_div(R, rows_per_core))
    piece: max(1, min(width, 32768 // x.itemsize))
    # Each row of a tile starts on a block.
    pitch: align_up(piece * x.itemsize, 32)
  data:
    cores: cores
    rows: R
    rows_per_core: rows_per_core
    # A move has at most 4095 bursts.
    rows_per_tile: min(4095, 163840 // pitch)
    columns: C
    left: left
    width: width
    piece: piece
  block_dim: cores
