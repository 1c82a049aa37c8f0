import random

import numpy as np

from opbuild.sim.machine.memory.intervals import Owned, conflicting, points_of


def test_conflicting_ranges_agree_with_checking_each_byte():
    dice = random.Random(0)

    def ranges():
        starts = [dice.randrange(40) for _ in range(dice.randrange(4))]
        rows = [(start, start + dice.randint(1, 9), dice.randrange(3)) for start in starts]
        return Owned(*np.array(rows, np.int64).reshape(-1, 3).T)

    def owners(kind, byte):
        return set(kind.owners[(kind.starts <= byte) & (byte < kind.ends)].tolist())

    for _ in range(200):
        kinds, expected = (ranges(), ranges(), ranges()), []
        for byte in range(50):
            writers, readers, adders = (owners(kind, byte) for kind in kinds)
            if len(writers | readers | adders) > 1 and (writers or (readers and adders)):
                expected.append(byte)
        assert points_of(*conflicting(*kinds)).tolist() == expected
