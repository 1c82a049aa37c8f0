# yaml-language-server: $schema=../../schemas/op.schema.json
op: ErfCustom
doc: The Gauss error function of each element.

variants:
  T: [float16, float32]

inputs:
  x: {dtype: T}
outputs:
  y: {dtype: T, shape: x.shape}

verify:
  - check: x.size > 0
    message: x must not be empty

kernel:
  mode: dsl
  file: erf_custom.py

# Not shipped: CANN would give it every node of the type, even those that it refuses.
plugins:
  onnx: {op: Erf, opsets: {from: 9}, ship: false}
  tensorflow: {op: Erf, ship: false}
