op: CumulativeSum
doc: Running sums along an axis. Floats are added in float64, and integers wrap round.

variants:
  T: [float32, int32, int64]

inputs:
  x: {dtype: T}
attrs:
  axis: {type: int, default: 0}
  exclusive: {type: bool, default: false}
  reverse: {type: bool, default: false}
outputs:
  y: {dtype: T, shape: x.shape}

verify:
  - check: -x.rank <= axis < x.rank
    message: axis must name a dimension of x

kernel: {mode: aicpu, file: cumulative_sum.cpp}
