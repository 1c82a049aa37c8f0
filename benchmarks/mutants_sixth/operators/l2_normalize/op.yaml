op: L2NormalizeCustom
doc: Divides each row by its Euclidean norm, or by epsilon if that is larger. Sums are in float32.

inputs:
  x: {dtype: float16, shape: [R, C]}
attrs:
  epsilon: {type: float, default: 1e-12}
outputs:
  y: {dtype: float16, shape: x.shape}

verify:
  - check: 0 < x.size < 2147483648
    message: x must not be empty, and offsets must fit int32
  - check: epsilon >= 1e-30
    message: epsilon must keep a row of zeros from a division by zero

kernel:
  mode: tik
  file: l2_normalize.py
