op: FlattenConcat
doc: Flattens each tensor of a list after its batch axis, and joins the rows side by side.

variants:
  T: [int8, float16, float32]

inputs:
  x: {dtype: T, kind: dynamic}

let:
  batch: x[0].shape[0]
  width: sum(prod(t.shape[1:]) for t in x)

outputs:
  y: {dtype: T, shape: [batch, width]}

verify:
  - check: all(t.rank >= 1 and t.shape[0] == batch for t in x)
    message: the inputs must share their first dimension
  - check: width < 1073741824
    message: a row must fit the stride of a copy

kernel: {mode: ascendc, file: flatten_concat.cpp}

tiling:
  let:
    rows_per_core: max(1, ceil_div(batch, soc.cores))
  data:
    rows: batch
    rows_per_core: rows_per_core
    inputs: len(x)
    width: width
  block_dim: max(1, ceil_div(batch, rows_per_core))
