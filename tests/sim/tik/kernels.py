"""Builds the small kernels that the tests write inline."""

import linecache
from contextlib import contextmanager

import numpy as np

from opbuild.model.soc import ChipTable
from opbuild.sim.machine.numbers.conversion import numpy_dtype
from opbuild.sim.tbe import tik
from opbuild.sim.tbe.build_context import BuildContext, current_build


class Bench(tik.Tik):
    """A `Tik` that remembers the arrays behind its GM tensors."""

    def __init__(self):
        super().__init__()
        self.inputs, self.outputs = [], []

    def ub(self, length, dtype="float32", name="ub"):
        return self.Tensor(dtype, (length,), tik.scope_ubuf, name)

    def gm(self, length, dtype="float32", name="gm", **options):
        return self.Tensor(dtype, (length,), tik.scope_gm, name, **options)

    def input(self, array, name="x"):
        self.inputs.append((self.gm(array.size, array.dtype.name, name), array))
        return self.inputs[-1][0]

    def output(self, length, dtype="float32", name="y", array=None, **options):
        array = np.full(length, 77, numpy_dtype(dtype)) if array is None else array
        self.outputs.append((self.gm(length, dtype, name, **options), array))
        return self.outputs[-1][0]

    def sync_workspace(self, blocks):
        return self.gm(4 * blocks, "int64", "sync", is_workspace=True, is_atomic_add=True)

    def loaded(self, array):
        """A UB tensor that holds `array`, which must be whole blocks."""
        tile = self.ub(array.size, array.dtype.name)
        self.data_move(tile, self.input(array), 0, 1, array.nbytes // 32, 0, 0)
        return tile

    def keep(self, tile):
        """Copies a UB tensor to a new output."""
        self.data_move(self.output(tile.size, tile.dtype), tile, 0, 1, tile.buffer_size // 32, 0, 0)

    def build(self, flowtable=None):
        inputs = [tensor for tensor, _ in self.inputs]
        outputs = [tensor for tensor, _ in self.outputs]
        self.BuildCCE("kernel", inputs, outputs, flowtable=flowtable)
        return self.tikdb.kernel

    def run(self, flowtable=None, tiling=None, batching=True, **options):
        kernel = self.build(flowtable)
        kernel.batching = batching
        inputs = [array for _, array in self.inputs]
        return kernel.run(inputs, self.output_arrays, tiling, **options)

    @property
    def output_arrays(self):
        return [array for _, array in self.outputs]

    def results(self):
        """The outputs of a run that must have no error."""
        assert self.run().errors == ()
        return self.output_arrays


@contextmanager
def tracing(soc="Ascend910A"):
    token = current_build.set(BuildContext(ChipTable().find(soc)))
    try:
        yield Bench()
    finally:
        current_build.reset(token)


def source_of(finding):
    return linecache.getline(finding.file, finding.line)


def ramp(length, dtype="float32"):
    return np.arange(length).astype(dtype)


def values(t, *expressions, dtype="int64"):
    """What the expressions come to when the kernel runs."""
    tile = t.loaded(np.zeros(16, dtype))
    for place, expression in enumerate(expressions):
        tile[place].set_as(expression)
    t.keep(tile)
    return t.results()[-1][: len(expressions)].tolist()
