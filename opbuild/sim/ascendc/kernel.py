"""A compiled Ascend C kernel, and how it is launched."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from opbuild.model.tiling import TilingData
from opbuild.sim.ascendc.serving.launching import Arguments, Binary, run
from opbuild.sim.ascendc.serving.resident import Resident
from opbuild.sim.kernel import Array, Flowtable, Kernel, Result


class AscendcKernel(Kernel):
    def __init__(self, binary: Binary) -> None:
        super().__init__()
        self.binary = binary
        # Turning it off changes nothing but the speed.
        self.batching = True

    def run(
        self,
        inputs: Sequence[Array],
        outputs: Sequence[Array],
        flowtable: Flowtable | None = None,
        *,
        block_dim: int | None = None,
        tiling_key: int = 0,
        workspace_bytes: Sequence[int] = (),
        padding: Sequence[NDArray[np.bool_] | None] = (),
        prefilled: Collection[int] = (),
        in_place: Sequence[Array] = (),
    ) -> Result:
        """`flowtable` is the tiling data: the host's bytes, or by hand a list of arrays to join."""
        if not isinstance(flowtable, TilingData):
            flowtable = TilingData(b"".join(np.asarray(part).tobytes() for part in flowtable or ()))
        results = [*outputs, *in_place]
        masks = [*padding, *[None] * (len(results) - len(padding))]
        arguments = Arguments(
            inputs,
            results,
            masks,
            flowtable,
            1 if block_dim is None else block_dim,
            tiling_key,
            sum(workspace_bytes),
            prefilled,
            len(outputs),
        )
        return run(self.binary, arguments, self.batching)

    def launch_entry(
        self, arguments: bytes, block_dim: int, tiling_key: int, memory: Resident
    ) -> Result:
        """For an entry that reads all its arguments from the tiling data."""
        given = Arguments(
            (), (), (), TilingData(arguments), block_dim, tiling_key, 0, (), 0, memory
        )
        return run(self.binary, given, self.batching)
