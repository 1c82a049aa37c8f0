op: HuberLoss
doc: >
  The weighted Huber loss of each element, in float32: quadratic while the error is at most delta,
  and linear beyond. A sample whose weight is zero is masked out, whatever it holds.

inputs:
  prediction: {dtype: float16, shape: [N, C]}
  target:     {dtype: float16, shape: [N, C]}
  weight:     {dtype: float16, shape: [N]}
attrs:
  delta: {type: float, default: 1.0}
outputs:
  loss: {dtype: float32, shape: prediction.shape}

verify:
  - check: prediction.size > 0
    message: the inputs must not be empty
  - check: 1e-20 <= delta <= 1e18
    message: delta must be positive, and its square must be finite in float32

kernel:
  mode: dsl
  file: huber_loss.py
