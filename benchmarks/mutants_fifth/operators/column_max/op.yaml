op: ColumnMax
doc: The largest value of each column. A column that holds a NaN gives NaN.

variants:
  T: [float16, float32, int32]

inputs:
  x: {dtype: T, shape: [R, C]}
outputs:
  y: {dtype: T, shape: [C]}

verify:
  - check: x.size > 0
    message: x must not be empty
  - check: x.size < 536870912
    message: offsets in bytes must fit int32

kernel: {mode: tik, file: column_max.py}
