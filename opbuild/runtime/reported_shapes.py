"""The buffer after an Ascend C kernel's outputs, in which it leaves the shapes that it decides."""

import math
from collections.abc import Sequence

import numpy as np

from opbuild.model.prototype import Output
from opbuild.registry import OperatorError
from opbuild.runtime.launching import WrittenTensor
from opbuild.sim.ascendc import Parameter
from opbuild.sim.kernel import Array

SHAPE_BUFFER = Parameter("shape_out", "uint64")
_MOST_DIMS = 8
# CANN ignores the higher bits of the word that holds the rank.
_RANK_BITS = 0x7F
_UNWRITTEN = 2**64 - 1


def shape_buffer(output_count: int) -> WrittenTensor:
    words = np.full((output_count, 1 + _MOST_DIMS), _UNWRITTEN, np.uint64)
    return WrittenTensor(words, is_prefilled=True)


def shape_in(words: Array, output: Output, largest: Sequence[int]) -> tuple[int, ...]:
    """`words` are the row of that output."""
    rank = int(words[0]) & _RANK_BITS
    shape = tuple(map(int, words[1 : 1 + rank]))
    if words[0] == _UNWRITTEN or _UNWRITTEN in shape:
        fault = f"does not write the whole shape of {output.name}"
    elif rank > _MOST_DIMS:
        fault = f"gives {output.name} {rank} dimensions, and CANN takes {_MOST_DIMS}"
    elif math.prod(shape) > math.prod(largest):
        fault = f"gives {output.name} the shape {list(shape)}, past its max_shape {list(largest)}"
    else:
        return shape
    raise OperatorError("mismatch", f"the kernel {fault}", output.location)
