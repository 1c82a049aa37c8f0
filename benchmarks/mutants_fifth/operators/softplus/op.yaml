op: SoftplusCustom
doc: log(1 + exp(beta * x)) / beta in float32, and x itself where beta * x is above threshold.

variants:
  T: [float16, float32]

inputs:
  x: {dtype: T}
attrs:
  beta: {type: float, default: 1.0}
  threshold: {type: float, default: 20.0}
outputs:
  y: {dtype: T, shape: x.shape}

verify:
  - check: x.size > 0
    message: x must not be empty
  - check: 0.01 <= beta <= 100
    message: beta must be between 0.01 and 100
  - check: 0 <= threshold <= 10000
    message: threshold must be between 0 and 10000

kernel: {mode: dsl, file: softplus.py}
