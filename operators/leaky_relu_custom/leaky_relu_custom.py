"""LeakyRelu in TIK, on every core of the chip.

Data moves in whole 32 B blocks. The cores share out the whole blocks, and the last core also takes
the tail, as one more block that ends exactly where the tensor does.
"""

import math

from tbe import tik
from tbe.common import platform

BLOCK_BYTES = 32
BLOCKS_PER_REPEAT = 8
TILE_BLOCKS = 1024  # 32 KiB


def leaky_relu_custom(x, y, alpha, kernel_name="leaky_relu_custom"):
    LeakyRelu(x["dtype"], math.prod(x["shape"]), alpha).build(kernel_name)


class LeakyRelu:
    def __init__(self, dtype, size, alpha):
        self.tik = tik.Tik()
        self.dtype = dtype
        self.size = size
        self.alpha = alpha
        self.per_block = BLOCK_BYTES // (2 if dtype == "float16" else 4)
        self.x = self.tik.Tensor(dtype, (size,), name="x", scope=tik.scope_gm)
        self.y = self.tik.Tensor(dtype, (size,), name="y", scope=tik.scope_gm)

    def build(self, kernel_name):
        whole_blocks = self.size // self.per_block
        per_core = math.ceil(whole_blocks / platform.get_soc_spec(platform.CORE_NUM))
        cores = math.ceil(whole_blocks / per_core) if whole_blocks else 1

        with self.tik.for_range(0, cores, block_num=cores) as core:
            start = core * per_core * self.per_block
            with self.tik.if_scope(core < cores - 1):
                self.process(start, per_core)
            with self.tik.else_scope():
                self.process(start, whole_blocks - (cores - 1) * per_core)
                if self.size % self.per_block:
                    self.process(max(self.size - self.per_block, 0), 1)
        self.tik.BuildCCE(kernel_name=kernel_name, inputs=[self.x], outputs=[self.y])

    def process(self, start, blocks):
        tiles, rest = divmod(blocks, TILE_BLOCKS)
        tile_elements = TILE_BLOCKS * self.per_block
        if tiles:
            with self.tik.for_range(0, tiles) as tile:
                self.process_tile(start + tile * tile_elements, TILE_BLOCKS)
        if rest:
            with self.tik.new_stmt_scope():
                self.process_tile(start + tiles * tile_elements, rest)

    def process_tile(self, start, blocks):
        lanes = BLOCKS_PER_REPEAT * self.per_block
        repeats = math.ceil(blocks / BLOCKS_PER_REPEAT)
        shape = (repeats * lanes,)
        values = self.tik.Tensor(self.dtype, shape, name="values", scope=tik.scope_ubuf)
        scaled = self.tik.Tensor(self.dtype, shape, name="scaled", scope=tik.scope_ubuf)
        # Up to a slope of 1, the right one of x and alpha * x is the larger.
        choose = self.tik.vec_max if self.alpha <= 1 else self.tik.vec_min

        self.tik.data_move(values, self.x[start], 0, 1, blocks, 0, 0)
        self.tik.vec_muls(lanes, scaled, values, self.alpha, repeats, 8, 8)
        choose(lanes, values, values, scaled, repeats, 8, 8, 8)
        if self.size < self.per_block and platform.api_check_support("tik.data_move_pad"):
            size_bytes = self.size * BLOCK_BYTES // self.per_block
            self.tik.data_move_pad(self.y, values, 1, size_bytes, 0, 0)
        else:
            self.tik.data_move(self.y[start], values, 0, 1, blocks, 0, 0)
