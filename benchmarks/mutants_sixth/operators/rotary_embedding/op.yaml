op: RotaryEmbedding
doc: >
  Rotates the two halves of each head against each other. A token's position picks a row of the
  table, which holds the cosines and then the sines. Finite results saturate.

inputs:
  x:         {dtype: float16, shape: [N, H, D]}
  positions: {dtype: int32, shape: [N]}
  table:     {dtype: float16, shape: [P, D]}
outputs:
  y: {dtype: float16, shape: x.shape}

verify:
  - check: 2 <= D <= 2048 and D % 2 == 0
    message: a head must have two halves, and each must fit a repeat stride
  - check: P >= 1
    message: the table must not be empty

kernel:
  mode: ascendc
  file: rotary_embedding.cpp

tiling:
  let:
    pitch: align_up(D // 2, 16)
    tokens_per_core: max(1, ceil_div(N, soc.cores))
  data:
    tokens: N
    tokens_per_core: tokens_per_core
    heads: H
    # Each head is one repeat, and a call has at most 255.
    heads_per_tile: max(1, min(H, 255, 6144 // pitch))
    pairs: D // 2
    pitch: pitch
  block_dim: max(1, ceil_div(N, tokens_per_core))
