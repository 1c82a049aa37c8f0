op: HalvingAdd
doc: The mean of two integers, rounded down or up. It is exact also where their sum would overflow.

variants:
  T: [int16, int32]

inputs:
  a: {dtype: T}
  b: {dtype: T, shape: a.shape}
attrs:
  round_up: {type: bool, default: false}
outputs:
  y: {dtype: T, shape: a.shape}

kernel:
  mode: ascendc
  file: halving_add.cpp

tiling:
  let:
    tile: 32768 // a.itemsize
    tiles: ceil_div(a.size, tile)
    cores: max(1, min(tiles, soc.cores))
  data:
    tile: tile
    tiles: tiles
    last_tile: a.size - (tiles - 1) * tile
    # The first cores take one tile more than the others.
    tiles_per_core: tiles // cores
    longer_cores: tiles % cores
    round_up: int(round_up)
  block_dim: cores
