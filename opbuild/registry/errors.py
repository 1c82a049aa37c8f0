"""The one error that the registry raises."""

from collections.abc import Iterator
from contextlib import contextmanager

from opbuild.expr.values import ExpressionError
from opbuild.model.diagnostic import Location, UserError


class OperatorError(UserError):
    """An operator refuses its inputs. `location` is the declaration that does, if there is one."""

    def __init__(self, code: str, message: str, location: Location | None = None) -> None:
        super().__init__(code, message, location)
        self.code = code
        self.message = message
        self.location = location

    def __str__(self) -> str:
        return f"{self.location}: {self.message}" if self.location else self.message


@contextmanager
def located(location: Location) -> Iterator[None]:
    """Makes an `OperatorError` of an `ExpressionError`, at `location` unless that has its own."""
    try:
        yield
    except ExpressionError as fault:
        raise OperatorError(fault.code, fault.message, fault.location or location) from None
