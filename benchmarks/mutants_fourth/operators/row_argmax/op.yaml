op: RowArgmax
doc: The column of each row's largest element. The first of equals wins, and NaN beats any number.

variants:
  T: [float16, float32]

inputs:
  x: {dtype: T, shape: [R, C]}
outputs:
  y: {dtype: int32, shape: [R]}

verify:
  - check: 1 <= C <= 2147483647
    message: a row must not be empty, and a column must fit int32

kernel:
  mode: ascendc
  file: row_argmax.cpp

tiling:
  let:
    rows_per_core: max(1, ceil_div(R, soc.cores))
  data:
    rows: R
    rows_per_core: rows_per_core
    columns: C
    chunk: min(C, 4096)
  block_dim: max(1, ceil_div(R, rows_per_core))
