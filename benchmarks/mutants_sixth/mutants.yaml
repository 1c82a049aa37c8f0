rotary_embedding/op.yaml:
  # Integer widths
  - ["min(H, 255, 6144 // pitch)", "min(H, 6144 // pitch)"]
  # Tails, tiles and core shares
  - ["align_up(D // 2, 16)", "align_up(D // 2, 8)"]
  - ["max(1, min(H, 255, 6144 // pitch))", "min(H, 255, 6144 // pitch)"]
rotary_embedding/rotary_embedding.cpp:
  # Integer widths
  - ["const int64_t position =", "const uint16_t position ="]
  - ["const uint32_t pairs_, pitch_;", "const uint8_t pairs_;\n  const uint32_t pitch_;"]
  - ["const int64_t start = (token * tiling.heads + head) * head_size;", "const uint16_t within_token = head * head_size;\n      const int64_t start = token * tiling.heads * head_size + within_token;"]
  # Tails, tiles and core shares
  - ["min(kLanes, pairs_ - lane)", "min(kLanes, pairs_)"]
  - ["min(tiling.heads_per_tile, tiling.heads - head)", "min(tiling.heads_per_tile, tiling.heads)"]
  # Other
  - ["rows.GetValue(token)", "rows.GetValue(first) + token - first"]
dynamic_quant/dynamic_quant.cpp:
  # Values
  - ["if (is_nan || candidate > largest)", "if (candidate > largest)"]
  - ["Cast(values, values, RoundMode::CAST_RINT", "Cast(values, values, RoundMode::CAST_ROUND"]
  - ["      Cast(values, values, RoundMode::CAST_RINT, count);\n", ""]
  - ["step == 0 ? 1.0f : step", "step < 1e-8f ? 1.0f : step"]
  - ["      Abs(values, values, count);\n", ""]
  - ["const float candidate = peak.GetValue(0);", "const float candidate = static_cast<half>(peak.GetValue(0));"]
  # Integer widths
  - ["const int64_t end = first + tiling.columns;", "const int64_t end = first + static_cast<uint16_t>(tiling.columns);"]
  - ["const int64_t end_row = min(first_row + tiling.rows_per_core, tiling.rows);", "const uint8_t own_rows = min(tiling.rows_per_core, tiling.rows - first_row);\n  const int64_t end_row = first_row + own_rows;"]
  # Tails, tiles and core shares
  - ["start < end; start += chunk_) {", "start < end; start += chunk_ * sizeof(T)) {"]
  - ["    const float step =", "    if (first == end) continue;\n    const float step ="]
dynamic_quant/op.yaml:
  # Tails, tiles and core shares
  - ["align_up(ceil_div(R, soc.cores), 16)", "align_up(ceil_div(R, soc.cores), 8)"]
foreach_clamp/foreach_clamp.cpp:
  # Values
  - ["Maxs(clamped, values, lower_, count);\n      Mins(clamped, clamped, upper_, count);", "Mins(clamped, values, upper_, count);\n      Maxs(clamped, clamped, lower_, count);"]
  - ["upper_(static_cast<T>(tiling.upper))", "upper_(static_cast<half>(tiling.upper))"]
  - ["lower_(static_cast<T>(tiling.lower))", "lower_(static_cast<T>(-tiling.upper))"]
  # Integer widths
  - ["SizeOf(ListTensorDesc &list, uint32_t index)", "SizeOf(ListTensorDesc &list, uint8_t index)"]
  - ["int64_t size = 1;", "uint16_t size = 1;"]
  - ["const int64_t to = min(", "const uint16_t to = min("]
  # Tails, tiles and core shares
  - ["    const int64_t from =", "    if (size == 0) break;\n    const int64_t from ="]
  - ["min(tile_, to - start)", "min(tile_, to - from)"]
  # Other
  - ["      Maxs(clamped, values, lower_, count);\n      Mins(clamped, clamped, upper_, count);\n      inputs_.FreeTensor(values);\n", "      inputs_.FreeTensor(values);\n      Maxs(clamped, values, lower_, count);\n      Mins(clamped, clamped, upper_, count);\n"]
foreach_clamp/op.yaml:
  # Tails, tiles and core shares
  - ["tensors: len(x)", "tensors: min(len(x), 64)"]
  - ["min(share, 8192)", "min(share, 16384)"]
greater_equal/greater_equal.cpp:
  # Values
  - ["CMPMODE::GE", "CMPMODE::GT"]
  - ["Compare(bits, left, right, CMPMODE::GE, padded);", "Sub(left, left, right, count);\n      CompareScalar(bits, left, static_cast<T>(0), CMPMODE::GE, padded);"]
  - ["Compare(bits, left, right, CMPMODE::GE, padded);", "Compare(bits, left, right, CMPMODE::LT, padded);\n      Not(bits_.Get<uint16_t>(), bits_.Get<uint16_t>(), padded / 16);"]
  - ["Max(right, left, right, count);\n      Compare(bits, left, right, CMPMODE::EQ, padded);", "Sub(left, left, right, count);\n      Maxs(right, left, 0, count);\n      Compare(bits, left, right, CMPMODE::EQ, padded);"]
  - ["Max(right, left, right, count);\n      Compare(bits, left, right, CMPMODE::EQ, padded);", "LocalTensor<float> a = left.template ReinterpretCast<float>();\n      LocalTensor<float> b = right.template ReinterpretCast<float>();\n      Cast(a, left, RoundMode::CAST_RINT, count);\n      Cast(b, right, RoundMode::CAST_RINT, count);\n      Compare(bits, a, b, CMPMODE::GE, padded);"]
  # Integer widths
  - ["const int64_t length =", "const uint16_t length ="]
  - ["const uint32_t rest =", "const uint8_t rest ="]
  # Tails, tiles and core shares
  - ["kPerRepeat = 256 / sizeof(T)", "kPerRepeat = 64"]
  - ["if (rest > 0)", "if (rest > 1)"]
  - ["whole_tiles = length / tiling.tile;", "whole_tiles = (length - 1) / tiling.tile;"]
greater_equal/op.yaml:
  # Tails, tiles and core shares
  - ["block_dim: max(1, ceil_div(x.size, share))", "block_dim: max(1, x.size // share)"]
pad_columns/pad_columns.cpp:
  # Values
  - ["static_cast<T>(tiling.fill)", "static_cast<T>(static_cast<half>(tiling.fill))"]
  # Integer widths
  - ["const uint32_t write_gap", "const uint16_t write_gap"]
  - ["const uint32_t read_bytes", "const uint16_t read_bytes"]
  - ["const uint16_t rows = min", "const uint8_t rows = min"]
  - ["uint16_t rows, int64_t columns) {", "uint16_t rows, uint8_t columns) {"]
  - ["const int64_t width_;", "const uint16_t width_;"]
  # Tails, tiles and core shares
  - ["min(tiling.rows_per_tile, end - row)", "min(tiling.rows_per_tile, end - first)"]
  - ["Store(target + done, margin_", "Store(target, margin_"]
  - ["  TPipe pipe;\n", "  if (tiling.rows * tiling.columns == 0) return;\n  TPipe pipe;\n"]
  # Other
  - ["corner + tiling_.before, rows", "corner + tiling_.after, rows"]
  - ["TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> strips_", "TQue<TPosition::VECIN, 1> strips_"]
pad_columns/op.yaml:
  # Values
  - ["fill: {type: float32, value: fill}", "fill: int(fill)"]
  # Tails, tiles and core shares
  - ["align_up(max(1, C, before, after), 32 // x.itemsize)", "max(1, C, before, after)"]
l2_normalize/l2_normalize.py:
  # Values
  - ["self.tik.vsqrt(LANES, norms, norms, 1, 1, 1, 8, 8)\n        self.tik.vmaxs(LANES, norms, norms, self.epsilon, 1, 1, 1, 8, 8)", "self.tik.vmaxs(LANES, norms, norms, self.epsilon, 1, 1, 1, 8, 8)\n        self.tik.vsqrt(LANES, norms, norms, 1, 1, 1, 8, 8)"]
  - ["self.tik.vmaxs(LANES, norms, norms, self.epsilon, 1, 1, 1, 8, 8)", "self.tik.vec_adds(LANES, norms, norms, self.epsilon, 1, 8, 8)"]
  - ["        self.tik.vmaxs(LANES, norms, norms, self.epsilon, 1, 1, 1, 8, 8)\n", ""]
  - ["self.tik.vec_dup(LANES, sums, 0.0, 1, 8)", "self.tik.vec_dup(LANES, sums, self.epsilon, 1, 8)"]
  # Integer widths
  - ["CHUNK = 8192", "CHUNK = 16384"]
  - ["Scalar(\"int32\", init_value=(core", "Scalar(\"int16\", init_value=(core"]
  - ["self.normalize(row * self.columns)", "self.normalize(self.tik.Scalar(\"uint16\", init_value=row * self.columns))"]
  # Tails, tiles and core shares
  - ["        if full:", "        if full > 1:"]
  - ["self.tik.vec_add(ragged, part", "self.tik.vec_add(LANES, part"]
  - ["yield first + chunk * CHUNK, CHUNK", "yield chunk * CHUNK, CHUNK"]
huber_loss/huber_loss.py:
  # Values
  - ["dsl.vsub(widen(prediction), widen(target))", "widen(dsl.vsub(prediction, target))"]
  - ["return dsl.vcmpsel(factors, 0.0, \"eq\", 0.0, weighted)", "return weighted"]
  - ["0.0, \"eq\", 0.0", "0.0, \"le\", 0.0"]
  - ["-0.5 * delta", "-0.5"]
  - ["dsl.vcmpsel(error, delta, \"le\", quadratic, linear)", "dsl.vadd(\n        dsl.vmul(quadratic, dsl.vcmpsel(error, delta, \"le\", 1.0, 0.0)),\n        dsl.vmul(linear, dsl.vcmpsel(error, delta, \"gt\", 1.0, 0.0)),\n    )"]
  # Other
  - ["huber(predictions, targets, delta)", "huber(predictions, targets, 1.0)"]
bucketize/bucketize.cpp:
  # Values
  - ["return a < b || (std::isnan(b) && !std::isnan(a));", "return a < b;"]
  - ["right ? !IsBefore<T>(value, edge) :", "right ? IsBefore<T>(edge, value) :"]
  - ["const T edge = edges[middle];", "const float edge = edges[middle];"]
  - ["bool IsBefore(T a, T b)", "bool IsBefore(double a, double b)"]
  - ["IsBefore<T>);\n", "IsBefore<T>);\n  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());\n"]
  # Integer widths
  - ["int32_t BucketOf", "uint8_t BucketOf"]
  - ["int64_t high = edges.size();", "uint16_t high = edges.size();"]
  # Tails, tiles and core shares
  - ["if (total == 0) return", "if (total == 0 || ctx.Input(1)->NumElements() == 0) return"]
  - ["(total + kShard - 1) / kShard", "std::max<int64_t>(total / kShard, 1)"]
softmax_custom/softmax_custom.cpp:
  # Values
  - ["start == first || result.GetValue(0) > largest", "result.GetValue(0) > largest"]
  - ["if (start == first || result.GetValue(0) > largest)", "if (start == first)"]
  # Integer widths
  - ["const int64_t columns_, chunk_;", "const uint16_t columns_;\n  const int64_t chunk_;"]
  # Tails, tiles and core shares
  - ["total += result.GetValue(0);", "total = result.GetValue(0);"]
layer_norm_custom/layer_norm_custom.cpp:
  # Values
  - ["return sum_.GetValue(0) * tiling_.per_column;", "return static_cast<T>(sum_.GetValue(0) * tiling_.per_column);"]
  - ["sqrt(Mean(squares_) + tiling_.epsilon)", "(sqrt(Mean(squares_)) + tiling_.epsilon)"]
  # Tails, tiles and core shares
  - ["DataCopy(target, raw, AlignUp(count_, ONE_BLK_FLOAT_NUM));", "DataCopy(target, raw, count_);"]
add_custom/add_custom.cpp:
  # Integer widths
  - ["int64_t source = 0;", "uint16_t source = 0;"]
  # Tails, tiles and core shares
  - ["if (whole == count) return;", "if (count % kPerBlock == 0) return;"]
  # Other
  - ["stride *= dims_[axis];", "stride *= tiling_.z_dims[axis];"]
gelu_custom/gelu_custom.cpp:
  # Values
  - ["Muls(factor, factor, 0.5f, count);\n    Mul(y, x, factor, count);", "Mul(y, x, factor, count);\n    Muls(y, y, 0.5f, count);"]
  # Other
  - ["pipe.InitBuffer(wide_, tile * sizeof(float));", "pipe.InitBuffer(wide_, tile * sizeof(T));"]
unique_custom/unique_custom.cpp:
  # Integer widths
  - ["std::unordered_map<T, int32_t> seen;", "std::unordered_map<T, int16_t> seen;"]
  # Other
  - ["case DT_INT64: return Unique<int64_t>", "case DT_INT64: return Unique<int32_t>"]
leaky_relu_custom/leaky_relu_custom.py:
  # Values
  - ["if self.alpha <= 1 else", "if abs(self.alpha) <= 1 else"]
  # Tails, tiles and core shares
  - ["start + tiles * tile_elements, rest", "start + tiles * TILE_BLOCKS, rest"]
matmul_custom/matmul_custom.py:
  # Tails, tiles and core shares
  - ["(tiles - core + cores - 1) // cores", "tiles // cores"]
  # Other
  - ["columns, depth, self.k)", "columns, depth, self.m)"]
batch_norm_custom/batch_norm_frame.py:
  # Integer widths
  - ["channel = plane_index % self.channels", "channel = self.tik.Scalar(\"uint8\", init_value=plane_index % self.channels)"]
  # Other
  - ["channel = plane_index % self.channels", "channel = plane_index"]
