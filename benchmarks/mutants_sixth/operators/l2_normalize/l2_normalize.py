"""L2 normalisation in TIK. Each core takes whole rows, and reads each of them twice in chunks."""

import math

from tbe import tik
from tbe.common import platform

LANES = 64
HALF_BYTES = 2
CHUNK = 8192


def l2_normalize(x, y, epsilon, kernel_name="l2_normalize"):
    L2Normalize(*x["shape"], epsilon).build(kernel_name)


class L2Normalize:
    def __init__(self, rows, columns, epsilon):
        self.tik = tik.Tik()
        self.rows, self.columns, self.epsilon = rows, columns, epsilon
        self.x = self.tik.Tensor("float16", (rows * columns,), name="x", scope=tik.scope_gm)
        self.y = self.tik.Tensor("float16", (rows * columns,), name="y", scope=tik.scope_gm)

    def buffer(self, name, dtype, size):
        return self.tik.Tensor(dtype, (size,), name=name, scope=tik.scope_ubuf)

    def build(self, kernel_name):
        per_core = math.ceil(self.rows / platform.get_soc_spec(platform.CORE_NUM))
        cores = math.ceil(self.rows / per_core)
        with self.tik.for_range(0, cores, block_num=cores) as core:
            end = self.tik.Scalar("int32", init_value=(core + 1) * per_core)
            with self.tik.if_scope(end > self.rows):
                end.set_as(self.rows)
            with self.tik.for_range(core * per_core, end) as row:
                self.normalize(row * self.columns)
        self.tik.BuildCCE(kernel_name=kernel_name, inputs=[self.x], outputs=[self.y])

    def chunks(self, first):
        """Sizes must be constants, so the whole chunks and the last one are traced apart."""
        whole, rest = divmod(self.columns, CHUNK)
        if whole:
            with self.tik.for_range(0, whole) as chunk:
                yield first + chunk * CHUNK, CHUNK
        if rest:
            with self.tik.new_stmt_scope():
                yield first + whole * CHUNK, rest

    def load(self, start, count):
        repeats = math.ceil(count / LANES)
        raw = self.buffer("raw", "float16", repeats * LANES)
        values = self.buffer("values", "float32", repeats * LANES)
        self.tik.data_move_pad(raw, self.x[start], 1, count * HALF_BYTES, 0, 0)
        self.tik.vec_conv(LANES, "none", values, raw, repeats, 8, 4)
        return values, repeats

    def add_squares(self, sums, start, count):
        values, repeats = self.load(start, count)
        self.tik.vec_mul(LANES, values, values, values, repeats, 8, 8, 8)
        # Each chunk is summed apart, so that a long row loses no precision.
        part = self.buffer("part", "float32", LANES)
        self.tik.vec_dup(LANES, part, 0.0, 1, 8)
        full, ragged = divmod(count, LANES)
        if full:
            self.tik.vec_add(LANES, part, values, part, full, 0, 8, 0)
        if ragged:
            self.tik.vec_add(ragged, part, values[full * LANES], part, 1, 0, 8, 0)
        self.tik.vec_add(LANES, sums, sums, part, 1, 8, 8, 8)

    def normalize(self, first):
        sums = self.buffer("sums", "float32", LANES)
        norms = self.buffer("norms", "float32", LANES)
        self.tik.vec_dup(LANES, sums, 0.0, 1, 8)
        for start, count in self.chunks(first):
            self.add_squares(sums, start, count)
        self.tik.vcadd(LANES, norms, sums, 1, 1, 1, 8)
        total = self.tik.Scalar("float32", init_value=norms[0])
        self.tik.vec_dup(LANES, norms, total, 1, 8)
        self.tik.vsqrt(LANES, norms, norms, 1, 1, 1, 8, 8)
        self.tik.vmaxs(LANES, norms, norms, self.epsilon, 1, 1, 1, 8, 8)

        for start, count in self.chunks(first):
            values, repeats = self.load(start, count)
            rounded = self.buffer("rounded", "float16", repeats * LANES)
            self.tik.vdiv(LANES, values, values, norms, repeats, 1, 1, 1, 8, 8, 0)
            self.tik.vec_conv(LANES, "none", rounded, values, repeats, 4, 8)
            self.tik.data_move_pad(self.y[start], rounded, 1, count * HALF_BYTES, 0, 0)
