op: LogSumExp
doc: The logarithm of the sum of each row's exponentials. An empty row gives minus infinity.

variants:
  T: [float16, float32]

inputs:
  x: {dtype: T, shape: [R, C]}
outputs:
  y: {dtype: float32, shape: [R]}

kernel: {mode: ascendc, file: log_sum_exp.cpp}

tiling:
  let:
    rows_per_core: max(1, ceil_div(R, soc.cores))
  data:
    rows: R
    rows_per_core: rows_per_core
    columns: C
  block_dim: max(1, ceil_div(R, rows_per_core))
