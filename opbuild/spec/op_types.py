"""Checks that each operator type is declared once, and is not one of CANN's own."""

from collections.abc import Iterable, Iterator
from functools import cache

from opbuild.model.diagnostic import Diagnostic, Location
from opbuild.model.operator import Operator
from opbuild.model.releases import NEWEST_RELEASE, RELEASES, Release, choose_release_hint
from opbuild.model.soc import DATA_FOLDER

# The folder of data/ for what the vendor has added since its newest release.
_UNRELEASED = "unreleased"


def is_built_in(op_type: str, release: Release = NEWEST_RELEASE) -> bool:
    return any(op_type in _types_added_in(row.name) for row in release.history)


def check_not_built_in(operator: Operator, release: Release) -> Iterator[Diagnostic]:
    """Later releases count too, because an installed package outlives an upgrade of CANN."""
    name, at = operator.type, operator.location
    first = next((row for row in RELEASES if name in _types_added_in(row.name)), None)
    is_present = first is not None and first.number <= release.number
    hint = f"rename it, say to {name}Custom, or add `allow: [builtin-clash]`"
    if first is not None:
        owner = "CANN has" if is_present else f"CANN {first.name} and later have"
        message = f"{owner} a built-in {name}, which this would replace in every model"
        yield Diagnostic("builtin-clash", at, message, hint)
    elif name in _types_added_in(_UNRELEASED):
        message = f"the vendor is adding a built-in {name} after CANN {NEWEST_RELEASE.name}"
        yield Diagnostic("builtin-clash", at, message, hint, "warning")
    if operator.host.builtin and not is_present:
        message = f"CANN {release.name} has no {name} whose prototype `host.builtin` could keep"
        hint = (
            choose_release_hint(first)
            if first
            else "remove that key, or add `allow: [not-builtin]` if your toolkit has one"
        )
        yield Diagnostic("not-builtin", at, message, hint)


def check_declared_once(declarations: Iterable[tuple[str, Location]]) -> Iterator[Diagnostic]:
    first: dict[str, Location] = {}
    for op_type, location in declarations:
        if op_type in first:
            hint = f"it is also at {first[op_type]}; rename one"
            yield Diagnostic("duplicate-op", location, f"{op_type} is declared twice", hint)
        first.setdefault(op_type, location)


@cache
def _types_added_in(folder: str) -> frozenset[str]:
    """8.1 has the types of the toolkit's prototypes and information libraries.

    The rest have those of ops-math, ops-nn, ops-transformer and ops-cv, without the folders that
    do not ship: experimental, examples, scripts and tests.
    """
    return frozenset((DATA_FOLDER / folder / "operators.txt").read_text().split())
