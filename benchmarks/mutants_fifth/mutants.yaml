rms_norm/rms_norm.cpp:
  # Values
  - ["1 / sqrt(mean_square + epsilon_)", "1 / (sqrt(mean_square) + epsilon_)"]
  - ["const float epsilon_;", "const half epsilon_;"]
  - ["const float mean_square", "const half mean_square"]
  - ["sqrt(mean_square + epsilon_)", "sqrt(max(mean_square, epsilon_))"]
  # Integer widths
  - ["const int64_t offset", "const uint16_t offset"]
  - ["Normalise(int64_t row)", "Normalise(uint16_t row)"]
  # Tails, tiles and core shares
  - ["Burst(rows * sizeof(float))", "Burst(AlignUp(rows, ONE_BLK_FLOAT_NUM) * sizeof(float))"]
  - ["work_.Get<float>(), columns_);", "work_.Get<float>(), AlignUp(columns_, ONE_BLK_FLOAT_NUM));"]
  - ["row += kGroup)", "row += tiling.rows_per_core)"]
  # Other
  - ["    outputs_.EnQue(result);\n    result = outputs_.DeQue<half>();\n", ""]
log_sum_exp/log_sum_exp.cpp:
  # Values
  - ["float largest = -kFloatMax;", "float largest = 0;"]
  - ["return largest > kFloatMax ? 0.0f : largest;", "return largest;"]
  - ["float largest = -kFloatMax;", "float largest = -65504.0f;"]
  - ["largest = max(largest, reduced_.GetValue(0));", "largest = reduced_.GetValue(0);"]
  - ["float largest = -kFloatMax;", "float largest = -__builtin_inff();"]
  # Integer widths
  - ["const int64_t columns_;", "const uint16_t columns_;"]
  - ["const int64_t row_start =", "const int16_t row_start ="]
  # Tails, tiles and core shares
  - ["min(kChunk, columns_ - column);", "column + kChunk < columns_ ? kChunk : columns_ % kChunk;"]
  - ["done < columns_;", "done < columns_ - 1;"]
  - ["total += reduced_", "total = reduced_"]
  - ["reduced_ = shifts_[kGroup];", "reduced_ = shifts_[ONE_BLK_FLOAT_NUM];"]
  # Other
  - ["    outputs_.FreeTensor(y);\n", ""]
swiglu_limit/swiglu_limit.cpp:
  # Values
  - ["    Mins(up, up, limit_, count);", "    Maxs(gate, gate, -limit_, count);\n    Mins(up, up, limit_, count);"]
  - ["    Maxs(up, up, -limit_, count);\n", ""]
  - ["Muls(divisor, gate, -kAlpha, count);\n    Exp(divisor, divisor, count);", "Muls(divisor, gate, kAlpha, count);\n    Exp(divisor, divisor, count);\n    Mul(gate, gate, divisor, count);"]
  - ["int64_t hidden, float limit)", "int64_t hidden, int32_t limit)"]
  - ["kAlpha = 1.702f", "kAlpha = 1.7f"]
  # Integer widths
  - ["const uint16_t rows = min", "const uint8_t rows = min"]
  - ["uint16_t rows, int64_t column,", "uint16_t rows, uint16_t column,"]
  - ["const int64_t gate_start", "const uint16_t gate_start"]
  # Tails, tiles and core shares
  - ["rows * AlignUp(columns, ONE_BLK_SIZE / sizeof(T));", "AlignUp(rows * columns, ONE_BLK_SIZE / sizeof(T));"]
  - ["y_[row * hidden_ + column]", "y_[row * hidden_]"]
  # Other
  - ["const uint32_t input_gap = (2 * hidden_ - columns) * sizeof(T);", "const uint32_t input_gap = (2 * hidden_ - columns) * sizeof(float);"]
masked_fill/masked_fill.cpp:
  # Values
  - ["CMPMODE::EQ", "CMPMODE::LE"]
  - ["static_cast<half>(0), CMPMODE::EQ", "static_cast<half>(1), CMPMODE::NE"]
  # Integer widths
  - ["LoadMask(int64_t start", "LoadMask(uint16_t start"]
  # Tails, tiles and core shares
  - ["kHalvesPerRepeat = 128", "kHalvesPerRepeat = 64"]
  - ["kernel.LoadMask(start, count);", "if (start == first) kernel.LoadMask(start, count);"]
  # Other
  - ["TQue<TPosition::VECIN, 1> masks_;", "TQue<TPosition::VECOUT, 1> masks_;"]
column_max/column_max.py:
  # Values
  - ["\"float32\": -math.inf", "\"float32\": -1e30"]
  - ["\"int32\": -(2**31)", "\"int32\": -(2**31 - 1)"]
  - ["\"float16\": -math.inf", "\"float16\": 0.0"]
  # Integer widths
  - ["gap = self.tik.Scalar(\"int32\"", "gap = self.tik.Scalar(\"uint16\""]
  - ["start = self.tik.Scalar(\"int32\"", "start = self.tik.Scalar(\"uint16\""]
  - ["TILE_ROWS = 240", "TILE_ROWS = 256"]
  # Tails, tiles and core shares
  - ["        if last_rows:", "        elif last_rows:"]
  - ["rows, 0, row_blocks, 0)", "rows, 0, 8, 0)"]
  - ["cores = math.ceil(strips / per_core)", "cores = strips // per_core"]
softplus/softplus.py:
  # Values
  - ["threshold, \"gt\"", "threshold, \"ge\""]
  - ["dsl.vcmpsel(scaled, threshold", "dsl.vcmpsel(x, threshold"]
  - ["dsl.vadd(dsl.vmaxs(scaled, 0.0), log_one_plus(decay))", "log_one_plus(dsl.vexp(scaled))"]
  - ["1 / 3, -1 / 2, 1.0)", "1 / 3, 1 / 2, 1.0)"]
  - ["wide = dsl.cast_to(data, \"float32\")", "wide = dsl.cast_to(dsl.cast_to(data, \"float16\"), \"float32\")"]
  # Other
  - ["dsl.vmuls(smooth, 1 / beta)", "dsl.vmuls(smooth, beta)"]
cumulative_sum/cumulative_sum.cpp:
  # Values
  - ["Accumulate<float, double>", "Accumulate<float, float>"]
  - ["Accumulate<int32_t, uint32_t>", "Accumulate<int32_t, float>"]
  - ["Accumulate<int64_t, uint64_t>", "Accumulate<int64_t, int32_t>"]
  - ["exclusive ? before : sum", "exclusive ? sum - x[at] : sum"]
  # Integer widths
  - ["const int64_t position", "const int16_t position"]
  - ["int64_t outer = 1;", "uint16_t outer = 1;"]
  # Other
  - ["if (axis < 0) axis += rank;", "if (axis < 0) axis = rank - 1;"]
  - ["exclusive ? before : sum", "exclusive && !reverse ? before : sum"]
softmax_custom/softmax_custom.cpp:
  # Values
  - ["start == first || result.GetValue(0) > largest", "result.GetValue(0) > largest"]
  # Integer widths
  - ["GM_ADDR y, int64_t columns,", "GM_ADDR y, uint16_t columns,"]
layer_norm_custom/layer_norm_custom.cpp:
  # Values
  - ["Adds(row_, row_, -Mean(row_), count_);\n    Mul(squares_, row_, row_, count_);\n    Muls(row_, row_, 1 / sqrt(Mean(squares_) + tiling_.epsilon), count_);", "const float mean = Mean(row_);\n    Mul(squares_, row_, row_, count_);\n    Adds(row_, row_, -mean, count_);\n    Muls(row_, row_, 1 / sqrt(Mean(squares_) - mean * mean + tiling_.epsilon), count_);"]
  # Integer widths
  - ["Row(GM_ADDR tensor, int64_t row)", "Row(GM_ADDR tensor, uint8_t row)"]
  # Tails, tiles and core shares
  - ["AlignUp(count_, ONE_BLK_FLOAT_NUM);\n    pipe", "AlignUp(count_, 4);\n    pipe"]
gelu_custom/gelu_custom.cpp:
  # Values
  - ["Muls(factor, factor, 0.5f, count);\n    Mul(y, x, factor, count);", "Mul(y, x, factor, count);\n    Muls(y, y, 0.5f, count);"]
  # Tails, tiles and core shares
  - ["min(tiling.tile, end - start));", "min(tiling.tile, tiling.total - first));"]
erf_custom/erf_custom.py:
  # Values
  - ["SATURATED = 4.0", "SATURATED = 2.5"]
leaky_relu_custom/leaky_relu_custom.py:
  # Values
  - ["if self.alpha <= 1 else", "if abs(self.alpha) <= 1 else"]
  # Tails, tiles and core shares
  - ["start + tiles * tile_elements, rest", "start + tiles * TILE_BLOCKS, rest"]
unique_custom/unique_custom.cpp:
  # Values
  - ["std::unordered_map<T, int32_t> seen;", "std::unordered_map<double, int32_t> seen;"]
  # Integer widths
  - ["std::unordered_map<T, int32_t>", "std::unordered_map<T, int16_t>"]
mul_custom/mul_custom.py:
  # Values
  - ["product = dsl.vmul(dsl.broadcast(left, shape), dsl.broadcast(right, shape))", "wide = [dsl.cast_to(dsl.broadcast(side, shape), \"float32\") for side in (left, right)]\n    product = dsl.cast_to(dsl.vmul(*wide), x1[\"dtype\"])"]
flatten_concat/flatten_concat.cpp:
  # Integer widths
  - ["const uint32_t bytes", "const uint16_t bytes"]
  - ["const uint32_t source_gap", "const uint16_t source_gap"]
  - ["const uint32_t target_gap", "const uint16_t target_gap"]
  - ["const uint16_t rows", "const uint8_t rows"]
  - ["int64_t next_column = 0", "uint16_t next_column = 0"]
  - ["ListTensorDesc &list, uint32_t index", "ListTensorDesc &list, uint8_t index"]
  # Tails, tiles and core shares
  - ["if (width == 0) continue;", "if (width == 0) break;"]
  - ["kTileBytes / AlignUp(bytes, ONE_BLK_SIZE)", "kTileBytes / bytes"]
  - ["total_width_ + left + column]", "total_width_ + left]"]
  # Other
  - ["width *= description.GetShape(axis);", "width = description.GetShape(axis);"]
masked_fill/op.yaml:
  # Integer widths
  - ["batch: B", "batch: {type: uint8, value: B}"]
  # Tails, tiles and core shares
  - ["align_up(ceil_div(mask.size, soc.cores), 128)", "align_up(ceil_div(mask.size, soc.cores), 32)"]
add_custom/add_custom.cpp:
  # Integer widths
  - ["int64_t stride = 1;", "uint16_t stride = 1;"]
  # Tails, tiles and core shares
  - ["global_[start], AlignUp(count, kPerBlock));", "global_[start], count);"]
  # Other
  - ["position /= tiling_.z_dims[axis];", "position /= dims_[axis];"]
batch_norm_custom/batch_norm_frame.py:
  # Integer widths
  - ["end = self.tik.Scalar(\"int32\"", "end = self.tik.Scalar(\"int16\""]
  # Other
  - ["plane_index % self.channels", "plane_index % MAX_CHANNELS"]
rms_norm/op.yaml:
  # Tails, tiles and core shares
  - ["block_dim: max(1, ceil_div(R, rows_per_core))", "block_dim: max(1, R // rows_per_core)"]
log_sum_exp/op.yaml:
  # Tails, tiles and core shares
  - ["rows_per_core: max(1, ceil_div(R, soc.cores))", "rows_per_core: ceil_div(R, soc.cores)"]
swiglu_limit/op.yaml:
  # Tails, tiles and core shares
  - ["align_up(max(H, 1), 16)", "align_up(max(H, 1), 8)"]
  - ["align_up(max(H, 1), 16)", "align_up(H, 16)"]
  - ["tile_rows: 4096 // pitch", "tile_rows: ceil_div(4096, pitch)"]
flatten_concat/op.yaml:
  # Tails, tiles and core shares
  - ["inputs: len(x)", "inputs: min(len(x), 32)"]
batch_norm_custom/op.yaml:
  # Tails, tiles and core shares
  - ["when: plane < per_block", "when: plane < 8"]
matmul_custom/matmul_custom.py:
  # Tails, tiles and core shares
  - ["if_scope(start + TILE <= total)", "if_scope(start + TILE < total)"]
