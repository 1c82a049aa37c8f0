op: DynamicQuantCustom
doc: >
  Quantises each row to int8 with a scale of its own, the largest magnitude over 127. The quotient
  is taken in float32, ties round to even, and a quotient that is NaN gives 0.

variants:
  T: [float16, float32]

inputs:
  x: {dtype: T, shape: [R, C]}
outputs:
  y:     {dtype: int8, shape: x.shape}
  scale: {dtype: float32, shape: [R]}

kernel:
  mode: ascendc
  file: dynamic_quant.cpp

tiling:
  let:
    # Whole cache lines of scales, so that no two cores write the same one.
    rows_per_core: max(16, align_up(ceil_div(R, soc.cores), 16))
  data:
    rows: R
    rows_per_core: rows_per_core
    columns: C
    chunk: max(1, min(C, 8192))
  block_dim: max(1, ceil_div(R, rows_per_core))
