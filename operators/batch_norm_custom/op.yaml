# yaml-language-server: $schema=../../schemas/op.schema.json
op: BatchNormCustom
doc: >
  Batch normalisation for inference. Each kernel is compiled once for all shapes: the host picks a
  tiling policy, does the scalar arithmetic, and passes the results in the flowtable.

variants:
  T: [float16, float32]

inputs:
  x:        {dtype: T, format: NCHW, shape: [N, C, H, W]}
  scale:    {dtype: T, shape: [C]}
  offset:   {dtype: T, shape: [C]}
  mean:     {dtype: T, shape: [C]}
  variance: {dtype: T, shape: [C]}
attrs:
  epsilon: {type: float, default: 1e-5}
outputs:
  y: {dtype: T, format: NCHW, shape: x.shape}

verify:
  - check: x.size > 0
    message: x must not be empty
  - check: x.size < 2147483648
    message: offsets must fit the int32 flowtable
  - check: C <= 4096
    message: the statistics of all channels must fit the unified buffer

let:
  planes: N * C
  plane: H * W
  per_block: 32 // x.itemsize
  chunk: 4096

kernel:
  # Planes smaller than a 32 B block travel in groups, so that no two cores write one block.
  - when: plane < per_block
    mode: tik
    file: batch_norm_custom.py
    entry: batch_norm_packed
    tiling:
      type: int32
      let:
        groups: ceil_div(planes, per_block)
        per_core: ceil_div(groups, soc.cores)
        cores: ceil_div(groups, per_core)
      data:
        cores: cores
        units: groups
        units_per_core: per_core
        channels: C
        plane: plane
        planes: planes
      block_dim: cores

  # A plane fits the unified buffer, and each core takes whole planes.
  - when: plane < 2 * chunk
    mode: tik
    file: batch_norm_custom.py
    entry: batch_norm_whole
    tiling:
      type: int32
      let:
        per_core: ceil_div(planes, soc.cores)
        cores: ceil_div(planes, per_core)
      data:
        cores: cores
        units: planes
        units_per_core: per_core
        channels: C
        plane: plane
      block_dim: cores

  # Large planes are cut into chunks. The last chunk of each also takes the remainder.
  - mode: tik
    file: batch_norm_custom.py
    entry: batch_norm_split
    tiling:
      type: int32
      let:
        chunks: plane // chunk
        per_core: ceil_div(planes * chunks, soc.cores)
        cores: ceil_div(planes * chunks, per_core)
      data:
        cores: cores
        units: planes * chunks
        units_per_core: per_core
        channels: C
        plane: plane
        chunks: chunks
        chunk: chunk
        last_chunk: chunk + plane % chunk
      block_dim: cores

# Kernel lists deploy through the operator selector, so this mapping serves `verify-network`.
plugins:
  onnx:
    op: BatchNormalization
    ship: false
    opsets: {from: 9}
    node_attrs:
      momentum: {type: float}
      training_mode: {type: int, values: [0]}
