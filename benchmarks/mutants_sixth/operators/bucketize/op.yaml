op: BucketizeCustom
doc: >
  For each element, how many boundaries lie below it, or with right, at or below it. The boundaries
  may come in any order, and NaN counts as larger than every number.

variants:
  T: [float32, int32, int64]

inputs:
  x:          {dtype: T}
  boundaries: {dtype: T, shape: [B]}
attrs:
  right: {type: bool, default: false}
outputs:
  y: {dtype: int32, shape: x.shape}

verify:
  - check: B <= 2147483647
    message: a bucket's number must fit in int32

kernel:
  mode: aicpu
  file: bucketize.cpp
