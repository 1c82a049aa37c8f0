# yaml-language-server: $schema=../../schemas/op.schema.json
op: UniqueCustom
doc: The distinct values of x in order of first appearance, and where each element is among them.

variants:
  T: [float32, int32, int64]

inputs:
  x: {dtype: T, shape: [N]}
outputs:
  y:
    dtype: T
    max_shape: [N]
  idx:
    dtype: int32
    shape: [N]

verify:
  - check: N <= 2147483647
    message: a position must fit in int32

kernel:
  mode: aicpu
  file: unique_custom.cpp

# Not shipped: CANN would give it every node of the type, even those that it refuses.
plugins:
  tensorflow:
    op: Unique
    ship: false
    node_attrs:
      out_idx: {type: type, values: [int32]}
