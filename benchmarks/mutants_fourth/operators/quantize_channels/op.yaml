op: QuantizeChannels
doc: >
  Divides each column by its scale in float32, rounds ties to even, adds the zero point and
  saturates to int8. A quotient that is NaN becomes the zero point.

variants:
  T: [float16, float32]

inputs:
  x:     {dtype: T, shape: [R, C]}
  scale: {dtype: float32, shape: [C]}
attrs:
  zero_point: {type: int, default: 0}
  # Leaves out -128, so that the range is symmetric.
  narrow_range: {type: bool, default: false}
outputs:
  y: {dtype: int8, shape: x.shape}

verify:
  - check: x.size > 0
    message: x must not be empty
  - check: -128 <= zero_point <= 127
    message: the zero point must fit int8

kernel:
  mode: dsl
  file: quantize_channels.py
