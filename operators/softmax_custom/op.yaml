# yaml-language-server: $schema=../../schemas/op.schema.json
op: SoftmaxCustom
doc: Softmax along the last axis, computed in float32. A row of any length is taken in chunks.

variants:
  T: [float16, float32]

inputs:
  x: {dtype: T, shape: [..., C]}
attrs:
  axis: {type: int, default: -1}
outputs:
  y: {dtype: T, shape: x.shape}

verify:
  - check: axis == -1 or axis == x.rank - 1
    message: axis must be the last one

kernel:
  mode: ascendc
  file: softmax_custom.cpp

tiling:
  let:
    rows: x.size // max(C, 1)
    rows_per_core: max(1, ceil_div(rows, soc.cores))
  data:
    rows: rows
    rows_per_core: rows_per_core
    columns: C
    chunk: max(1, min(C, 8192))
  block_dim: max(1, ceil_div(rows, rows_per_core))

# Ascend310P has no DataCopyPad.
socs:
  ascend910b: {}

# Not shipped: CANN would give it every node of the type, even those that it refuses.
plugins:
  onnx:
    - {op: Softmax, opsets: {from: 13}, ship: false}
    # Earlier opsets have another default, and agree with later ones on the last axis.
    - {op: Softmax, opsets: {to: 12}, attrs: {axis: {default: 1}}, ship: false}
  tensorflow: {op: Softmax, ship: false}
