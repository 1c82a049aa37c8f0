# A third set of faults, written without sight of the case generator or of the other two sets.
# Each kernel has a share in proportion to its length. The format is mutants.yaml's.

add_custom/add_custom.cpp:
  - ["AlignUp(count, kPerBlock));", "count + kPerBlock - count % kPerBlock);"]
  - ["Duplicate(tile, global_.GetValue(0), count);", "Duplicate(tile, global_.GetValue(0), count / kPerBlock * kPerBlock);"]
  - ["for (uint32_t i = 0; i < count; ++i) tile", "for (uint32_t i = 1; i < count; ++i) tile"]
  - ["axis >= 0 && position > 0", "axis > 0 && position > 0"]
  - ["stride *= dims_[axis];", "stride = dims_[axis];"]
  - ["target.SetValue(i, tile.GetValue(i));", "target.SetValue(i, tile.GetValue(i - whole));"]
  - ["SINGLE_CACHE_LINE>(target[whole]);", "SINGLE_CACHE_LINE>(target);"]
  - ["min(tiling.tile, end - start);", "min(tiling.tile, tiling.total - start);", "cores store equal values twice"]
  - ["    right.Free(b);\n", ""]
  - ["Store(result[start], sum, count);", "Store(result[first], sum, count);"]

batch_norm_custom/batch_norm_custom.py:
  - ["init_value=planes - first)", "init_value=planes - group)"]
  - ["shifts[index * frame.plane + element]", "shifts[element * count + index]"]
  - ["blocks = frame.blocks(count * frame.plane)", "blocks = count * frame.plane // frame.per_block"]
  - ["repeats = frame.repeats(size)", "repeats = frame.repeats(count * frame.plane - 1)"]
  - ["chunk_index == chunks - 1", "unit == chunks - 1"]
  - ["unit // chunks, unit % chunks", "unit // chunks, unit % frame.units_per_core"]

batch_norm_custom/batch_norm_frame.py:
  - ["return (elements + self.per_block - 1) // self.per_block", "return elements // self.per_block + 1"]
  - ["init_value=first + self.units_per_core)", "init_value=first + self.units_per_core + 1)", "cores store equal values twice"]
  - ["self.tik.for_range(first, end) as unit", "self.tik.for_range(core, end) as unit", "cores store equal values more than once"]
  - ["self.blocks(self.channels), 0, 0)", "self.repeats(self.channels), 0, 0)"]
  - ["variance, variance, self.epsilon, repeats, 8, 8)", "variance, variance, self.epsilon, 1, 8, 8)"]
  - ["variance, repeats, 1, 1, 1, 8, 8, 8)", "variance, repeats, 1, 1, 1, 8, 8, 4)"]
  - ["vec_sub(lanes, offset,", "vec_sub(64, offset,"]
  - ["self.buffer(\"x\", MAX_SPAN + self.lanes)", "self.buffer(\"x\", MAX_SPAN - self.lanes)"]
  - ["values, values, shift, repeats, 8, 8)", "values, values, shift, self.repeats(count), 8, 8)"]
  - ["start + count - self.per_block", "start + self.plane - self.per_block"]
  - ["self.y[start], values, 0, 1, whole, 0, 0)", "self.y[start], values, 0, 1, self.blocks(count), 0, 0)"]

erf_custom/erf_custom.py:
  - ["range(5, -1, -1)", "range(5, 0, -1)"]
  - ["range(5, -1, -1)", "range(4, -1, -1)"]
  - ["in coefficients[2:]:", "in coefficients[2:-1]:"]
  - ["dsl.vmuls(x, coefficients[0]), coefficients[1])", "dsl.vmuls(x, coefficients[1]), coefficients[0])"]
  - ["[math.prod(x[\"shape\"])]", "[math.prod(x[\"shape\"]) // 8 * 8 or 1]"]

gelu_custom/gelu_custom.cpp:
  - ["pipe.InitBuffer(wide_, tile * sizeof(float));", "pipe.InitBuffer(wide_, tile * sizeof(T));"]
  - ["    pipe.InitBuffer(factor_, tile * sizeof(float));\n", ""]
  - ["static_cast<uint32_t>(count * sizeof(T))", "static_cast<uint32_t>(AlignUp(count * sizeof(T), 32))", "it only fills the last block, inside the padding of x and y"]
  - ["    outputs_.EnQue(y);\n", ""]
  - ["RoundMode::CAST_RINT, count);", "RoundMode::CAST_RINT, count / 16 * 16);"]
  - ["    outputs_.FreeTensor(y);\n", ""]
  - ["min(first + tiling.share, tiling.total);", "min(first + tiling.share - 1, tiling.total);"]
  - ["min(tiling.tile, end - start));", "min(tiling.tile, end - first));"]

layer_norm_custom/layer_norm_custom.cpp:
  - ["pipe.InitBuffer(inputs_, 1, count_ * sizeof(T));", "pipe.InitBuffer(inputs_, 1, count_ * sizeof(T) / 32 * 32);"]
  - ["pitch = AlignUp(count_, ONE_BLK_FLOAT_NUM);", "pitch = count_;"]
  - ["sum_ = work_[pitch];", "sum_ = work_[count_];", "ReduceSum's result needs only 4-byte alignment, and may overlap its work area"]
  - ["    Load(beta_, Row(beta, 0));\n", ""]
  - ["Mul(squares_, row_, row_, count_);", "Mul(squares_, row_, row_, count_ - 1);"]
  - ["    outputs_.FreeTensor(result);\n", ""]
  - ["DataCopyPad(Row(y, row), result,", "DataCopyPad(Row(y, row % tiling_.rows_per_core), result,"]
  - ["DataCopy(target, raw, AlignUp(count_, ONE_BLK_FLOAT_NUM));", "DataCopy(target, raw, AlignUp(count_, 16));"]
  - ["Mul(row_, row_, gamma_, count_);", "Mul(row_, row_, gamma_, static_cast<uint8_t>(count_));"]
  - ["GetBlockIdx() * tiling.rows_per_core;", "GetBlockIdx() * (tiling.rows / GetBlockNum());"]
  - ["row < end; ++row)", "row < end; row += GetBlockNum())"]

leaky_relu_custom/leaky_relu_custom.py:
  - ["cores = math.ceil(whole_blocks / per_core) if", "cores = whole_blocks // per_core + 1 if", "an added core has no whole block; if it takes the tail, cores store equal values twice"]
  - ["self.process(start, per_core)", "self.process(start, per_core + 1)", "cores store equal values twice"]
  - ["whole_blocks - (cores - 1) * per_core)", "whole_blocks // cores)"]
  - ["if self.size % self.per_block:", "if self.size % BLOCK_BYTES > self.per_block:"]
  - ["self.tik.for_range(0, tiles) as tile", "self.tik.for_range(0, max(tiles - 1, 1)) as tile"]
  - ["start + tiles * tile_elements, rest)", "start + tiles * rest * self.per_block, rest)"]
  - ["self.x[start], 0, 1, blocks, 0, 0)", "self.x[start], 0, 1, repeats * BLOCKS_PER_REPEAT, 0, 0)"]
  - ["self.alpha, repeats, 8, 8)", "self.alpha, repeats, 8, self.per_block)"]

matmul_custom/matmul_custom.py:
  - ["tiles_down = math.ceil(self.m / TILE)", "tiles_down = math.ceil(self.n / TILE)"]
  - ["(tiles - core + cores - 1) // cores", "(tiles - core) // cores + 1"]
  - ["tile = turn * cores + core", "tile = turn * TILE + core"]
  - ["self.a[start, row, 0], depth, rows, self.m)", "self.a[start, 0, 0], depth, rows, self.m)"]
  - ["start + TILE > total", "start + TILE > total + 1"]
  - ["math.ceil(self.k / TILE)) as step", "math.ceil(self.m / TILE)) as step"]
  - ["self.load_b(step * TILE, depth,", "self.load_b(step * depth, depth,"]
  - ["with self.tik.if_scope(step == 0):", "with self.tik.if_scope(step <= 1):"]
  - ["2 * rows * FRACTAL_BLOCKS,", "2 * columns * FRACTAL_BLOCKS,"]
  - ["columns, depth, self.k)", "columns, depth, self.m)"]
  - ["rows * FRACTAL_BLOCKS, gap, 0)", "rows * FRACTAL_BLOCKS, 0, gap)"]

mul_custom/mul_custom.py:
  - ["tvm.placeholder(shape2, name=\"x2\"", "tvm.placeholder(shape, name=\"x2\""]
  - ["dsl.vmul(dsl.broadcast(left, shape),", "dsl.vmul(left,"]

softmax_custom/softmax_custom.cpp:
  - ["pipe.InitBuffer(outputs_, 1, chunk * sizeof(T));", "pipe.InitBuffer(outputs_, 1, columns * sizeof(T));"]
  - ["end = first + columns_;", "end = first + AlignUp(columns_, 8);"]
  - ["Exp(values, values, count);", "Exp(values, values, count - count % 64);"]
  - ["    pipe.InitBuffer(result_, ONE_BLK_SIZE);\n", ""]
  - ["float largest = 0;\n    for (int64_t start = first; start < end; start += chunk_)", "float largest = 0;\n    for (int64_t start = first; start + chunk_ <= end; start += chunk_)"]
  - ["DataCopyPad(x, x_[start], Bytes(count),", "DataCopyPad(x, x_[end - count], Bytes(count),"]
  - ["ReduceSum(result, values, work, count);", "ReduceSum(result, values, work, AlignUp(count, 8));"]
  - ["GetBlockIdx() * tiling.rows_per_core;", "GetBlockIdx() * GetBlockNum();"]
  - ["    inputs_.EnQue(x);\n    x = inputs_.DeQue<T>();\n", ""]
  - ["    inputs_.FreeTensor(x);\n", ""]
  - ["DataCopyPad(y_[start], y, Bytes(count));", "DataCopyPad(y_[start], y, Bytes(chunk_));"]
  - ["min(first + tiling.rows_per_core, tiling.rows);", "min(first + tiling.rows_per_core, tiling.rows - 1);"]

unique_custom/unique_custom.cpp:
  - ["std::unordered_map<T, int32_t> seen;", "static std::unordered_map<T, int32_t> seen;"]
  - ["int32_t count = 0;", "int32_t count;"]
  - ["seen.emplace(values[i], count);", "seen.emplace(values[i], i);"]
  - ["positions[i] = entry.first->second;", "positions[count - 1] = entry.first->second;"]
  - ["  y.GetTensorShape()->SetDimSizes({count});\n", ""]
  - ["return Unique<int64_t>(x, y, idx);", "return Unique<int32_t>(x, y, idx);"]
