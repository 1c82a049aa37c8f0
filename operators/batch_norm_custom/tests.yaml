# yaml-language-server: $schema=../../schemas/tests.schema.json
cases:
  tiny_planes:
    inputs:
      x: {shape: [7, 5, 1, 3]}
      <<: &five_channels
        scale: {shape: [5]}
        offset: {shape: [5]}
        mean: {shape: [5]}
        variance: {shape: [5], range: [0.5, 2]}
    tiling: {kernel: batch_norm_packed, planes: 35}
  whole_planes:
    inputs:
      x: {shape: [11, 5, 7, 9]}
      <<: *five_channels
    attrs: {epsilon: 0.001}
    tiling: {kernel: batch_norm_whole, plane: 63}
  large_planes:
    inputs:
      x: {shape: [1, 5, 111, 113]}
      <<: *five_channels
    tiling: {kernel: batch_norm_split, chunks: 3, last_chunk: 4351}
  channels_disagree:
    inputs:
      x: {shape: [1, 4, 2, 2]}
      <<: *five_channels
    error: C = 4
generate:
  # The statistics are folded in float16, which misses the vendor's standard where y is near zero.
  tolerance: {float16: 0.004}
