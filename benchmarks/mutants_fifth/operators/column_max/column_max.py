"""The maximum of each column in TIK.

The cores share out strips of columns. A strip is one repeat wide, so one instruction folds a tile
of its rows into the running maxima.
"""

import math

from tbe import tik
from tbe.common import platform

BLOCK_BYTES = 32
REPEAT_BYTES = 256
TILE_ROWS = 240  # An instruction has at most 255 repeats.
LOWEST = {"float16": -math.inf, "float32": -math.inf, "int32": -(2**31)}


def column_max(x, y, kernel_name="column_max"):
    ColumnMax(x["dtype"], *x["shape"]).build(kernel_name)


class ColumnMax:
    def __init__(self, dtype, rows, columns):
        self.tik = tik.Tik()
        self.dtype = dtype
        self.rows, self.columns = rows, columns
        self.itemsize = 2 if dtype == "float16" else 4
        self.lanes = REPEAT_BYTES // self.itemsize
        self.x = self.tik.Tensor(dtype, (rows * columns,), name="x", scope=tik.scope_gm)
        self.y = self.tik.Tensor(dtype, (columns,), name="y", scope=tik.scope_gm)

    def build(self, kernel_name):
        whole_strips, last_width = divmod(self.columns, self.lanes)
        strips = math.ceil(self.columns / self.lanes)
        per_core = math.ceil(strips / platform.get_soc_spec(platform.CORE_NUM))
        cores = math.ceil(strips / per_core)

        with (
            self.tik.for_range(0, cores, block_num=cores) as core,
            self.tik.for_range(0, per_core) as turn,
        ):
            strip = core * per_core + turn
            if whole_strips:
                with self.tik.if_scope(strip < whole_strips):
                    self.reduce_strip(strip * self.lanes, self.lanes)
            if last_width:
                with self.tik.if_scope(strip == whole_strips):
                    self.reduce_strip(whole_strips * self.lanes, last_width)
        self.tik.BuildCCE(kernel_name=kernel_name, inputs=[self.x], outputs=[self.y])

    def reduce_strip(self, column, width):
        best = self.buffer("best", self.lanes)
        tile = self.buffer("tile", TILE_ROWS * self.lanes)
        self.tik.vec_dup(self.lanes, best, LOWEST[self.dtype], 1, 8)
        tiles, last_rows = divmod(self.rows, TILE_ROWS)
        if tiles:
            with self.tik.for_range(0, tiles) as index:
                self.fold(best, tile, index * TILE_ROWS, TILE_ROWS, column, width)
        if last_rows:
            self.fold(best, tile, tiles * TILE_ROWS, last_rows, column, width)
        self.tik.data_move_pad(self.y[column], best, 1, width * self.itemsize, 0, 0)

    def fold(self, best, tile, row, rows, column, width):
        start = self.tik.Scalar("int32", init_value=row * self.columns + column)
        gap = self.tik.Scalar("int32", init_value=(self.columns - width) * self.itemsize)
        row_blocks = math.ceil(width * self.itemsize / BLOCK_BYTES)
        self.tik.data_move_pad(tile, self.x[start], rows, width * self.itemsize, 0, gap)
        self.tik.vec_max(width, best, tile, best, rows, 0, row_blocks, 0)

    def buffer(self, name, size):
        return self.tik.Tensor(self.dtype, (size,), name=name, scope=tik.scope_ubuf)
