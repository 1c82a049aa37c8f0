# yaml-language-server: $schema=../../schemas/op.schema.json
op: LeakyReluCustom
doc: Keeps the positive elements of x, and multiplies the others by alpha.

variants:
  T: [float16, float32]

inputs:
  x: {dtype: T}
attrs:
  alpha: {type: float, default: 0.01}
outputs:
  y: {dtype: T, shape: x.shape}

verify:
  - check: x.size > 0
    message: x must not be empty

kernel:
  mode: tik
  file: leaky_relu_custom.py

# These ship, so a model that has an empty LeakyRelu no longer converts.
allow: [partial-plugin]
plugins:
  onnx: {op: LeakyRelu}
  tensorflow:
    op: LeakyRelu
    attrs:
      alpha: {default: 0.2}
  caffe:
    op: LeakyRelu
    attrs:
      alpha: {from: negative_slope, default: 0.0}
