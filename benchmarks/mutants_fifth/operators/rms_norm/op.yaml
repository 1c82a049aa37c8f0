op: RmsNormCustom
doc: >
  Divides each row of x by its root mean square in float32, and scales it by gamma. rstd keeps each
  row's factor for the backward pass.

inputs:
  x:     {dtype: float16, shape: [R, C]}
  gamma: {dtype: float16, shape: [C]}
attrs:
  epsilon: {type: float, default: 1e-6}
outputs:
  y:    {dtype: float16, shape: x.shape}
  rstd: {dtype: float32, shape: [R]}

verify:
  - check: 1 <= C <= 8192
    message: a row must not be empty, and must fit the unified buffer
  - check: 1e-20 <= epsilon <= 1
    message: epsilon must be small and positive

kernel: {mode: ascendc, file: rms_norm.cpp}

tiling:
  let:
    rows_per_core: max(1, ceil_div(R, soc.cores))
  data:
    rows: R
    rows_per_core: rows_per_core
    columns: {type: uint32, value: C}
    epsilon: {type: float32, value: epsilon}
  block_dim: max(1, ceil_div(R, rows_per_core))
