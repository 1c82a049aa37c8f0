"""How far a result may be from golden's, as tests.yaml states it."""

from collections.abc import Iterable

from opbuild.model.diagnostic import Location
from opbuild.model.dtypes import DTYPES
from opbuild.model.record import Record


class Tolerance(Record, frozen=True):
    location: Location
    # With neither, it is for every float output.
    output: str | None = None
    dtype: str | None = None
    rtol: float | None = None
    atol: float | None = None
    # A bare number, which replaces the dtype's tolerance in the default rule.
    number: float | None = None

    def applies_to(self, output: str, dtype: str) -> bool:
        if self.output not in (None, output) or self.dtype not in (None, dtype):
            return False
        is_named = self.output is not None or self.dtype is not None
        return is_inexact(dtype) or (is_named and self.atol is not None)


class ShareTolerance(Record, frozen=True):
    """TTK's: a share of the elements may be further off than `rtol` and `atol` allow."""

    rtol: float
    atol: float
    share: float


def is_inexact(dtype: str) -> bool:
    return DTYPES[dtype].kind in ("float", "complex")


def tolerance_for(stated: Iterable[Tolerance], output: str, dtype: str) -> Tolerance | None:
    """The first that applies."""
    return next((each for each in stated if each.applies_to(output, dtype)), None)
