"""The values that an input may have, where tests.yaml does not say. Golden.py decides."""

import math
from typing import Literal

from opbuild.model.dtypes import DTYPES
from opbuild.model.record import Record

Range = tuple[int | float, int | float]


class Domain(Record, frozen=True):
    # Of ordinary cases. None is the dtype's default.
    ordinary: Range | None
    # How far unusual values may go.
    reach: Literal["anywhere", "positive", "ordinary", "index"] = "ordinary"

    @property
    def limits(self) -> Range:
        if self.reach in ("anywhere", "positive"):
            return -math.inf if self.reach == "anywhere" else 0, math.inf
        return self.ordinary or (0, 0)


Domains = dict[str, Domain]

# An index runs from 0 to just below a dim of the case.
INDEX = Domain((0, 0), "index")

# Each is narrower than the one before it. All inputs go down together until golden takes the data.
_FLOATS = (
    Domain((-2, 2), "anywhere"),
    Domain((0.5, 2), "positive"),
    Domain((0.1, 0.9)),
    Domain((1.1, 3)),
)
_INTEGERS = (Domain(None, "anywhere"), Domain((1, 5), "positive"), Domain((0, 1)), Domain((0, 0)))
LEVELS = len(_FLOATS)


def domain_at(level: int, dtype: str) -> Domain:
    kind = DTYPES[dtype].kind
    if kind == "float":
        return _FLOATS[level]
    return _INTEGERS[level] if kind in ("int", "uint") else Domain(None)


def wider_than(domain: Domain, dtype: str) -> list[Domain]:
    """What one input may have instead, once the others have data that golden takes."""
    ladder = [domain_at(level, dtype) for level in range(LEVELS)]
    if DTYPES[dtype].kind == "float":
        ladder.insert(2, Domain((-0.9, 0.9)))
    return ladder[: ladder.index(domain)] if domain in ladder else ladder
