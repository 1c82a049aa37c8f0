# yaml-language-server: $schema=../../schemas/op.schema.json
op: MulCustom
doc: Multiplies two tensors element by element, with broadcasting.

variants:
  T: [float16, float32, int32]

inputs:
  x1: {dtype: T}
  x2: {dtype: T}
outputs:
  y:
    dtype: T
    shape: broadcast(x1.shape, x2.shape)

kernel:
  mode: dsl
  file: mul_custom.py

# Not shipped: CANN would give it every node of the type, even those that it refuses.
plugins:
  onnx: {op: Mul, ship: false}
  tensorflow: {op: Mul, ship: false}
