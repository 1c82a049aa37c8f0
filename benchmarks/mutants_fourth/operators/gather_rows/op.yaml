op: GatherRows
doc: Picks rows of a table. An index lies in -R to R - 1, and a negative one counts from the end.

variants:
  T: [float16, float32]
  I: [int32, int64]

inputs:
  table:   {dtype: T, shape: [R, C]}
  indices: {dtype: I, shape: [N]}
outputs:
  y: {dtype: T, shape: [N, C]}

verify:
  - check: R >= 1
    message: the table must have a row

kernel:
  mode: ascendc
  file: gather_rows.cpp

tiling:
  let:
    share: max(1, ceil_div(N, soc.cores))
  data:
    rows: R
    columns: C
    total: N
    share: share
    chunk: max(1, min(C, 65536 // table.itemsize))
  block_dim: max(1, ceil_div(N, share))
