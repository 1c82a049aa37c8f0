# yaml-language-server: $schema=../../schemas/op.schema.json
op: GeluCustom
doc: The Gaussian error linear unit, x * (1 + erf(x / sqrt(2))) / 2, computed in float32.

variants:
  T: [float16, float32]

inputs:
  x: {dtype: T}
outputs:
  y: {dtype: T, shape: x.shape}

kernel:
  mode: ascendc
  file: gelu_custom.cpp

tiling:
  let:
    share: max(256, align_up(ceil_div(x.size, soc.cores), 256))
  data:
    total: x.size
    share: share
    tile: min(share, 4096)
  block_dim: max(1, ceil_div(x.size, share))

# Ascend310P has no DataCopyPad.
socs:
  ascend910b: {}

# Not shipped: CANN would give it every node of the type, even those that it refuses.
plugins:
  onnx:
    op: Gelu
    ship: false
    opsets: {from: 20}
    node_attrs:
      approximate: {type: string, values: [none]}
