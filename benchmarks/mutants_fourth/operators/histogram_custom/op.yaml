op: HistogramCustom
doc: >
  Counts the elements of x in equal bins from low to high. The last bin includes high. NaN and
  elements outside the range are not counted.

variants:
  T: [float32, int32]

inputs:
  x: {dtype: T}
attrs:
  bins: {type: int, default: 16}
  low: {type: float, default: -4.0}
  high: {type: float, default: 4.0}
outputs:
  counts: {dtype: int32, shape: [bins]}

verify:
  - check: 1 <= bins <= 1048576
    message: there must be 1 to 1048576 bins
  - check: -3e38 <= low < high <= 3e38
    message: the range must be finite and not empty
  - check: x.size <= 2147483647
    message: a count must fit int32

kernel:
  mode: aicpu
  file: histogram_custom.cpp
