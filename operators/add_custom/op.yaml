# yaml-language-server: $schema=../../schemas/op.schema.json
op: AddCustom
doc: Adds two tensors, which broadcast against each other as in NumPy and ONNX.

variants:
  T: [float16, float32]

inputs:
  x: {dtype: T}
  y: {dtype: T}
outputs:
  z:
    dtype: T
    shape: broadcast(x.shape, y.shape)

verify:
  - check: x.rank <= 8 and y.rank <= 8
    message: the tiling data has room for eight dimensions

kernel:
  mode: ascendc
  file: add_custom.cpp

tiling:
  let:
    # Whole cache lines, so that no two cores write the same one.
    share: max(64, align_up(ceil_div(z.size, soc.cores), 64))
  data:
    total: z.size
    share: share
    tile: min(share, 4096)
    x_size: x.size
    y_size: y.size
    z_dims: {count: 8, value: "[1] * (8 - z.rank) + z.shape"}
    x_dims: {count: 8, value: "[1] * (8 - x.rank) + x.shape"}
    y_dims: {count: 8, value: "[1] * (8 - y.rank) + y.shape"}
  block_dim: max(1, ceil_div(z.size, share))

# soc/ascend310p.yaml adds a second chip.
socs:
  ascend910b: {}

# Not shipped: CANN would give it every node of the type, even those that it refuses.
plugins:
  onnx: {op: Add, ship: false}
  tensorflow: {op: [Add, AddV2], ship: false}
