# yaml-language-server: $schema=../../schemas/op.schema.json
op: LayerNormCustom
doc: Normalises each row of x over its last axis in float32, then scales and shifts it.

variants:
  T: [float16, float32]

inputs:
  x:     {dtype: T, shape: [..., C]}
  gamma: {dtype: T, shape: [C]}
  beta:  {dtype: T, shape: [C]}
attrs:
  epsilon: {type: float, default: 1e-5}
  axis: {type: int, default: -1}
outputs:
  y: {dtype: T, shape: x.shape}

verify:
  - check: axis == -1 or axis == x.rank - 1
    message: axis must be the last one
  - check: 1 <= C <= 6144
    message: a row must not be empty, and must fit the unified buffer

kernel:
  mode: ascendc
  file: layer_norm_custom.cpp

tiling:
  let:
    rows: x.size // C
    rows_per_core: max(1, ceil_div(rows, soc.cores))
  data:
    rows: rows
    rows_per_core: rows_per_core
    columns: {type: uint32, value: C}
    # The host divides, which the scalar unit does slowly.
    per_column: {type: float32, value: 1 / C}
    epsilon: {type: float32, value: epsilon}
  block_dim: max(1, ceil_div(rows, rows_per_core))

# Ascend310P has no DataCopyPad.
socs:
  ascend910b: {}

# Not shipped: CANN would give it every node of the type, even those that it refuses.
plugins:
  onnx:
    op: LayerNormalization
    ship: false
    opsets: {from: 17}
    node_attrs:
      stash_type: {type: type, values: [float32]}
