"""Checks that each operator type is declared once, and is not one of CANN's own."""

from collections.abc import Iterable, Iterator
from functools import cache

from opbuild.model.diagnostic import Diagnostic, Location
from opbuild.model.operator import Operator
from opbuild.model.soc import DATA_FOLDER


def is_built_in(op_type: str) -> bool:
    return op_type in _built_in_types()


def check_not_built_in(operator: Operator) -> Iterator[Diagnostic]:
    if is_built_in(operator.type):
        yield Diagnostic(
            "builtin-clash",
            operator.location,
            f"CANN has a built-in {operator.type}, which this would replace in every model",
            f"rename it, say to {operator.type}Custom, or add `allow: [builtin-clash]`",
        )
    elif operator.host.builtin:
        yield Diagnostic(
            "not-builtin",
            operator.location,
            f"CANN 8.1 has no {operator.type} whose prototype `host.builtin` could keep",
            "remove that key, or add `allow: [not-builtin]` if a later release has one",
        )


def check_declared_once(declarations: Iterable[tuple[str, Location]]) -> Iterator[Diagnostic]:
    first: dict[str, Location] = {}
    for op_type, location in declarations:
        if op_type in first:
            hint = f"it is also at {first[op_type]}; rename one"
            yield Diagnostic("duplicate-op", location, f"{op_type} is declared twice", hint)
        first.setdefault(op_type, location)


@cache
def _built_in_types() -> frozenset[str]:
    """The types in the prototypes and information libraries of CANN 8.1.RC1."""
    return frozenset((DATA_FOLDER / "builtin_operators.txt").read_text().split())
