"""A strided copy in TIK, compiled once for all shapes.

The cores share out the rows. A tile is some rows of one piece of the columns, and takes one move
each way.
"""

from tbe import tik

# Shapes are not known at compile time, so tensors are declared with an upper bound.
MAX_ELEMENTS = 2**30
TILE_BYTES = 163840
ITEM_BYTES = {"int8": 1, "float16": 2, "float32": 4}


def crop_columns(x, y, left, right, kernel_name="crop_columns"):
    CropColumns(x["dtype"]).build(kernel_name)


class CropColumns:
    def __init__(self, dtype):
        self.tik = tik.Tik()
        self.dtype = dtype
        self.item_bytes = ITEM_BYTES[dtype]
        self.x = self.tik.Tensor(dtype, (MAX_ELEMENTS,), name="x", scope=tik.scope_gm)
        self.y = self.tik.Tensor(dtype, (MAX_ELEMENTS,), name="y", scope=tik.scope_gm)

        # In the order of `tiling.data` in op.yaml.
        self.flowtable = []
        self.cores = self.tiling("cores")
        self.rows = self.tiling("rows")
        self.rows_per_core = self.tiling("rows_per_core")
        self.rows_per_tile = self.tiling("rows_per_tile")
        self.columns = self.tiling("columns")
        self.left = self.tiling("left")
        self.width = self.tiling("width")
        self.piece = self.tiling("piece")

    def tiling(self, name):
        self.flowtable.append(self.tik.InputScalar(dtype="int32", name=name))
        return self.flowtable[-1]

    def smaller(self, value, limit):
        result = self.tik.Scalar("int32", init_value=value)
        with self.tik.if_scope(result > limit):
            result.set_as(limit)
        return result

    def build(self, kernel_name):
        with self.tik.for_range(0, self.cores, block_num=self.cores) as core:
            first = core * self.rows_per_core
            share = self.smaller(self.rows - first, self.rows_per_core)
            tiles = (share + self.rows_per_tile - 1) // self.rows_per_tile
            pieces = (self.width + self.piece - 1) // self.piece
            with self.tik.for_range(0, tiles) as tile:
                done = tile * self.rows_per_tile
                rows = self.smaller(share - done, self.rows_per_tile)
                with self.tik.for_range(0, pieces) as piece:
                    self.copy_tile(first + done, rows, piece * self.piece)
        self.tik.BuildCCE(
            kernel_name=kernel_name, inputs=[self.x], outputs=[self.y], flowtable=self.flowtable
        )

    def copy_tile(self, row, rows, column):
        shape = (TILE_BYTES // self.item_bytes,)
        staged = self.tik.Tensor(self.dtype, shape, name="staged", scope=tik.scope_ubuf)
        count = self.smaller(self.width - column, self.piece)
        burst = count * self.item_bytes
        source_gap = self.tik.Scalar("int32", init_value=self.columns * self.item_bytes - burst)
        target_gap = self.tik.Scalar("int32", init_value=self.width * self.item_bytes - burst)

        source = self.x[row * self.columns + self.left + column]
        self.tik.data_move_pad(staged, source, rows, burst, 0, source_gap)
        target = self.y[row * self.width + column]
        self.tik.data_move_pad(target, staged, rows, burst, target_gap, 0)
