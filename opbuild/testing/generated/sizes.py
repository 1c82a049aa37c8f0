"""The sizes at which kernels go wrong on a chip."""

from collections.abc import Sequence

from opbuild.model.soc import Chip

_BLOCK_BYTES = 32
_REPEAT_BYTES = 256
_MAX_REPEATS = 255
# An AI CPU has no such figures. These make its cases like the others.
_NOMINAL_CORES, _NOMINAL_BUFFER_BYTES = 4, 64 * 1024


class Sizes:
    def __init__(self, chip: Chip | None, itemsize: int, constants: Sequence[int]) -> None:
        block = max(_BLOCK_BYTES // itemsize, 2)
        repeat = _REPEAT_BYTES // itemsize
        cores = chip.cores if chip else _NOMINAL_CORES
        buffer = (chip.ub_bytes if chip else _NOMINAL_BUFFER_BYTES) // itemsize

        self.itemsize, self.block, self.repeat, self.cores = itemsize, block, repeat, cores
        self.buffer = buffer
        # Two rows of a few repeats and a ragged end show the most faults, so that comes first.
        self.ragged = 2 * repeat + block + 3
        self.edges = _distinct(
            [block + 1, block, repeat + 1, block - 1, repeat + 3 * block, repeat],
            [block + block // 2, repeat - 1, 37, 2 * block - 1, 2 * block, 251],
        )
        # Where work is dealt to cores and cut into tiles: evenly, and with a little left over.
        self.shares = _distinct(
            [cores * repeat, cores + 1, cores * block + 1, cores - 1],
            [size + step for size in reversed(constants) for step in (0, 1, -1)],
            [2 * cores + 3, cores, 1021],
        )
        # Mixed into the other dims.
        self.small = _distinct([3, 2, 5, 1, cores + 1, 7, block + 1, 1, 2 * cores + 3, 13])
        # Past the longest instruction, and past one and two buffers' worth.
        self.long = _distinct([2 * buffer + block + 5, _MAX_REPEATS * repeat + block + 3])
        # For a dim that counts rows: many for each core, and past 16 times the longest instruction.
        self.many = 4099
        # Past 8 and 16 bits as a count of elements, and past 8 bits as a stride in blocks.
        self.past_byte, self.past_short = 2**8 + block + 3, 2**16 + block + 3
        self.past_stride = 2**8 * block + repeat
        # Enough for every core to go round its tile loop more than twice.
        self.bulk = cores * buffer * 2 // 3 + 1


def align_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit


def _distinct(*groups: list[int]) -> list[int]:
    return list(dict.fromkeys(size for group in groups for size in group if size > 0))
