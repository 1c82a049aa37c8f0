# Each pair is one mutant: the first occurrence of the old text is replaced.
# The kinds are model-labelled.

add_custom/add_custom.cpp:
  # integer widths
  - ["int64_t source = 0;", "uint16_t source = 0;"]
  # other
  - ["position /= tiling_.z_dims[axis]", "position /= dims_[axis]"]

add_custom/op.yaml:
  # tails, tiles and core shares
  - ["max(64, align_up(ceil_div(z.size, soc.cores), 64))", "max(64, align_up(ceil_div(z.size, soc.cores), 8))"]

add_list/add_list.cpp:
  # values
  - ["    LocalTensor<T> y = outputs_", "    Mins(sums, sums, 65504.0f, count);\n    LocalTensor<T> y = outputs_"]
  # integer widths
  - ["const uint32_t terms_", "const uint8_t terms_"]
  # tails, tiles and core shares
  - ["for (uint32_t term = 1;", "Load(wide, 1, start, count);\n    Add(sums, sums, wide, count);\n    for (uint32_t term = 2;"]
  # other
  - ["    outputs_.EnQue(y);\n    y = outputs_.DeQue<T>();\n", ""]

add_list/op.yaml:
  # tails, tiles and core shares
  - ["terms: len(x)", "terms: min(len(x), 32)"]
  - ["min(share, 6144)", "min(share, 10240)"]

batch_norm_custom/batch_norm_custom.py:
  # other
  - ["frame.coefficients(first + index)", "frame.coefficients(index)"]

batch_norm_custom/batch_norm_frame.py:
  # values
  - ["self.epsilon = epsilon", "self.epsilon = 1e-5"]
  # integer widths
  - ["channel = plane_index % self.channels", "channel = self.tik.Scalar(\"uint8\", init_value=plane_index % self.channels)"]
  - ["end = self.tik.Scalar(\"int32\"", "end = self.tik.Scalar(\"int16\""]

batch_norm_custom/op.yaml:
  # tails, tiles and core shares
  - ["last_chunk: chunk + plane % chunk", "last_chunk: plane % chunk"]

crop_columns/crop_columns.py:
  # integer widths
  - ["source_gap = self.tik.Scalar(\"int32\"", "source_gap = self.tik.Scalar(\"uint16\""]
  - ["result = self.tik.Scalar(\"int32\"", "result = self.tik.Scalar(\"int16\""]
  # tails, tiles and core shares
  - ["(self.width + self.piece - 1) // self.piece", "self.width // self.piece"]
  - ["self.smaller(share - done, ", "self.smaller(share, "]
  - ["self.width * self.item_bytes - burst", "(self.width - self.piece) * self.item_bytes"]

crop_columns/op.yaml:
  # integer widths
  - ["min(4095, 163840 // pitch)", "163840 // pitch"]
  # tails, tiles and core shares
  - ["align_up(piece * x.itemsize, 32)", "piece * x.itemsize"]
  # other
  - ["    left: left", "    left: right"]

erf_custom/erf_custom.py:
  # values
  - ["SATURATED = 4.0", "SATURATED = 2.0"]

gather_rows/gather_rows.cpp:
  # values
  - ["if (row < 0)", "if (row <= 0)"]
  - ["      if (row < 0) row += tiling_.rows;\n", ""]
  # integer widths
  - ["static_cast<uint32_t>(length * sizeof(T))", "static_cast<uint16_t>(length * sizeof(T))"]
  - ["int64_t row = batch", "int16_t row = batch"]
  - ["int64_t start, uint32_t count", "int64_t start, uint8_t count"]
  - ["CopyRow(int64_t target, int64_t source)", "CopyRow(int64_t target, uint16_t source)"]
  # tails, tiles and core shares
  - ["table_[source + column]", "table_[source]"]
  - ["indices_[start]", "indices_[GetBlockIdx() * tiling_.share]"]
  - ["min(first + tiling.share, tiling.total)", "first + tiling.share"]
  # other
  - ["TQueBind<TPosition::VECIN, TPosition::VECOUT, kBuffers>", "TQue<TPosition::VECIN, kBuffers>"]
  - ["count * sizeof(Index)", "count * sizeof(int32_t)"]

gelu_custom/gelu_custom.cpp:
  # values
  - ["Muls(factor, factor, 0.5f, count);\n    Mul(y, x, factor, count);", "Mul(y, x, factor, count);\n    Muls(y, y, 0.5f, count);"]
  # integer widths
  - ["const int64_t first = GetBlockIdx() * tiling.share;\n  const int64_t end = min(first + tiling.share,", "const uint16_t share = tiling.share;\n  const int64_t first = GetBlockIdx() * share;\n  const int64_t end = min(first + share,"]

halving_add/halving_add.cpp:
  # values
  - ["ShiftRight(a, a, kOne, count);\n    ShiftRight(b, b, kOne, count);\n    Add(y, a, b, count);\n    Add(y, y, carry, count);", "Add(y, a, b, count);\n    Add(y, y, carry, count);\n    ShiftRight(y, y, kOne, count);"]
  - ["ShiftRight(b, b, kOne, count);", "auto bits = b.ReinterpretCast<std::make_unsigned_t<T>>();\n    ShiftRight(bits, bits, std::make_unsigned_t<T>{1}, count);"]
  # integer widths
  - ["Process(int64_t start", "Process(uint16_t start"]
  # tails, tiles and core shares
  - [" + min(core, tiling.longer_cores)", ""]
  - ["index == tiling.tiles - 1", "index == end - 1"]
  # other
  - ["tiling.round_up != 0", "tiling.round_up > 1"]
  - ["count * sizeof(T) / sizeof(Word)", "count"]

halving_add/op.yaml:
  # integer widths
  - ["    tiles: tiles", "    tiles: {type: uint8, value: tiles}"]
  # tails, tiles and core shares
  - ["a.size - (tiles - 1) * tile", "a.size % tile"]
  - ["max(1, min(tiles, soc.cores))", "min(tiles, soc.cores)"]

histogram_custom/histogram_custom.cpp:
  # values
  - ["value <= high", "value < high"]
  - ["value >= low && value <= high", "!(value < low || value > high)"]
  - ["const double value = values[i]", "const float value = values[i]"]
  - ["const double width", "const float width"]
  # integer widths
  - ["std::vector<int32_t> tally", "std::vector<uint16_t> tally"]
  - ["const int64_t bin = static_cast<int64_t>", "const uint8_t bin = static_cast<int64_t>"]
  # tails, tiles and core shares
  - ["x.NumElements();\n", "x.NumElements();\n  if (size == 0) return kSuccess;\n"]

layer_norm_custom/layer_norm_custom.cpp:
  # values
  - ["1 / sqrt(Mean(squares_) + tiling_.epsilon)", "1 / (sqrt(Mean(squares_)) + tiling_.epsilon)"]
  - ["Adds(row_, row_, -Mean(row_), count_);\n    Mul(squares_, row_, row_, count_);\n    Muls(row_, row_, 1 / sqrt(Mean(squares_) + ", "const float mean = Mean(row_);\n    Mul(squares_, row_, row_, count_);\n    Adds(row_, row_, -mean, count_);\n    Muls(row_, row_, 1 / sqrt(Mean(squares_) - mean * mean + "]
  - ["return sum_.GetValue(0) * tiling_.per_column;", "return static_cast<T>(sum_.GetValue(0)) * tiling_.per_column;"]
  # tails, tiles and core shares
  - ["DataCopy(target, raw, AlignUp(count_, ONE_BLK_FLOAT_NUM))", "DataCopy(target, raw, count_)"]

leaky_relu_custom/leaky_relu_custom.py:
  # values
  - ["if self.alpha <= 1", "if abs(self.alpha) <= 1"]
  # integer widths
  - ["TILE_BLOCKS = 1024  # 32 KiB", "TILE_BLOCKS = 2048  # 64 KiB"]
  # tails, tiles and core shares
  - ["math.ceil(blocks / BLOCKS_PER_REPEAT)", "max(1, blocks // BLOCKS_PER_REPEAT)"]
  - ["start + tiles * tile_elements, rest", "start + tiles * TILE_BLOCKS, rest"]

matmul_custom/matmul_custom.py:
  # tails, tiles and core shares
  - ["start + TILE > total", "start + TILE > total + 1"]
  - ["(tiles - core + cores - 1) // cores", "tiles // cores"]
  # other
  - ["columns, depth, self.k)", "columns, depth, self.m)"]

mul_custom/mul_custom.py:
  # values
  - ["product = dsl.vmul(dsl.broadcast(left, shape), dsl.broadcast(right, shape))", "wide = [dsl.cast_to(dsl.broadcast(x, shape), \"float32\") for x in (left, right)]\n    product = dsl.cast_to(dsl.vmul(*wide), x1[\"dtype\"])"]

quantize_channels/quantize_channels.py:
  # values
  - ["dsl.round(bounded)", "dsl.round_half_up(bounded)"]
  - ["dsl.vcmpsel(quotient, quotient, \"eq\"", "dsl.vcmpsel(dsl.vsub(quotient, quotient), 0.0, \"eq\""]
  - ["dsl.round(bounded)", "dsl.round(dsl.cast_to(bounded, \"float16\"))"]
  - ["MAX_STEPS = 256.0", "MAX_STEPS = 128.0"]
  - ["dsl.vdiv(wide, dsl.broadcast(scale, x.shape))", "dsl.vmul(wide, dsl.broadcast(dsl.vrec(scale), x.shape))"]
  - ["-HIGHEST if narrow_range else -HIGHEST - 1", "-HIGHEST - 1"]

row_argmax/row_argmax.cpp:
  # values
  - ["candidate > largest", "candidate >= largest"]
  - ["column == 0 || candidate", "candidate"]
  - ["      if (candidate != candidate) return column + position;\n", ""]
  - ["float largest = 0;", "half largest = 0;"]
  # integer widths
  - ["int32_t winner = 0;", "int16_t winner = 0;"]
  - ["const uint32_t position", "const uint8_t position"]
  - ["&values, int64_t start", "&values, uint16_t start"]
  - ["first_row, uint32_t rows", "first_row, uint8_t rows"]
  - ["Argmax(int64_t row)", "Argmax(int16_t row)"]
  # tails, tiles and core shares
  - ["min(chunk_, columns_ - column)", "chunk_"]
  - ["winner = column + position", "winner = position"]
  - ["min(kRowsPerStore, end - row)", "min(kRowsPerStore, end - first)"]
  - ["DataCopyPad(y_[first_row], winners, bytes)", "DataCopy(y_[first_row], winners, rows)"]
  # other
  - ["    outputs_.FreeTensor(winners);\n", ""]

softmax_custom/softmax_custom.cpp:
  # values
  - ["start == first || result", "result"]
  - ["result.GetValue(0) > largest", "result.GetValue(0) < largest"]
  - ["float total = 0;", "half total = 0;"]
  # integer widths
  - ["const int64_t first = row * columns_;", "const uint16_t first = row * columns_;"]
  # tails, tiles and core shares
  - ["total += result", "total = result"]

threshold_custom/op.yaml:
  # integer widths
  - ["    share: share", "    share: {type: uint16, value: share}"]
  # tails, tiles and core shares
  - ["max(1, ceil_div(x.size, share))", "ceil_div(x.size, share)"]

threshold_custom/threshold_custom.cpp:
  # values
  - ["CMPMODE::LE", "CMPMODE::LT"]
  - ["CMPMODE::LE, padded);\n    LocalTensor<uint16_t> words = keep.ReinterpretCast<uint16_t>();\n    Not(words, words, padded / 16);", "CMPMODE::GT, padded);"]
  - ["threshold_(tiling.threshold)", "threshold_(static_cast<T>(tiling.threshold))"]
  - ["static_cast<T>(tiling.value)", "static_cast<half>(tiling.value)"]
  # tails, tiles and core shares
  - ["kFloatsPerRepeat = 64", "kFloatsPerRepeat = 32"]
  - ["bits_, tiling.tile / 8", "bits_, tiling.tile / 16"]

unique_custom/unique_custom.cpp:
  # values
  - ["std::unordered_map<T, int32_t>", "std::unordered_map<float, int32_t>"]
  # integer widths
  - ["std::unordered_map<T, int32_t>", "std::unordered_map<T, uint16_t>"]
