op: Affine
doc: Multiplies x by the factor, and adds the bias and a number from each other attribute.
inputs:
  x: {dtype: float32}
  bias: {dtype: float32, shape: x.shape, kind: optional}
attrs:
  factor: {type: float}
  shift: {type: int, default: 0}
  staged: {type: bool, default: false}
  mode: {type: string, default: plain}
  terms: {type: list_int, default: [0]}
outputs:
  y: {dtype: float32, shape: x.shape}
verify:
  - check: shift >= 0
    message: shift must not be negative
kernel: {mode: ascendc, file: affine.cpp}
tiling:
  data:
    size: x.size
    factor: {type: float32, value: factor}
    addend: shift + sum(terms) + (1000 if mode == "raised" else 0)
  block_dim: 1
  workspace: 17 * 1024 * 1024 if staged else 0
