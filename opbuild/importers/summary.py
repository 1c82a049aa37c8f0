"""Tells what an import did, and what is left to do."""

from collections.abc import Callable, Iterator

from opbuild.importers.importing import Imported, ImportResult
from opbuild.model.diagnostic import Diagnostic
from opbuild.spec.display import render_diagnostics

_MAX_NAMED = 12

# Each thing that may be left to do, with the operators that it is for.
_TASKS: dict[str, Callable[[Imported], bool]] = {
    "write a golden.py; until then the simulator's checks run, but results are not compared": (
        lambda op: bool(op.draft.kernels)
    ),
    "give tests.yaml a case": lambda op: bool(op.draft.kernels) and not op.specs.has_cases,
    "add a `kernel`; without one, only the declaration is built": lambda op: not op.draft.kernels,
    "give each output a `shape`, since no infer function was found": lambda op: (
        op.specs.lacks_shapes
    ),
}


def summary(result: ImportResult) -> str:
    count = len(result.operators)
    kind = "the new project" if result.is_new else "the project"
    heading = f"Imported {count} operator{'s' * (count != 1)} into {kind} {result.project}:"
    sections = {
        heading: _done(result),
        "Waived with `allow:`, since the source is that way:": _waived(result),
        "Not imported:": _left_out(result),
        "Left to do:": _left_to_do(result),
    }
    blocks = [
        "\n  ".join([title, *lines]) for title, found in sections.items() if (lines := list(found))
    ]
    if mistakes := [item for operator in result.operators for item in operator.specs.mistakes]:
        shown = render_diagnostics(result.project, mistakes)
        blocks.append(f"`doit validate` will report:\n{shown}")
    return "\n\n".join(blocks)


def _done(result: ImportResult) -> Iterator[str]:
    shown = result.operators[: _MAX_NAMED * 4]
    width = max(len(operator.folder) for operator in shown)
    for operator in shown:
        draft = operator.draft
        modes = sorted({kernel.mode for kernel in draft.kernels.values()})
        parts = [f"{' and '.join(modes)} kernel" if modes else "no kernel"]
        parts += [f"own {', '.join(sorted(draft.provides))}"] if draft.provides else []
        parts += [f"test files: {len(draft.test_files)}"] if draft.test_files else []
        yield f"{operator.folder:<{width}}  {'; '.join(parts)}"
    if rest := len(result.operators) - len(shown):
        yield f"and {rest} more"


def _left_out(result: ImportResult) -> Iterator[str]:
    shown = result.left_out[: _MAX_NAMED * 4]
    yield from shown
    if rest := len(result.left_out) - len(shown):
        yield f"and {rest} more"


def _waived(result: ImportResult) -> Iterator[str]:
    by_reason: dict[str, list[Imported]] = {}
    for operator in result.operators:
        for reason in dict.fromkeys(map(_reason, operator.specs.waived)):
            by_reason.setdefault(reason, []).append(operator)
    return (f"{reason} {_names(operators)}" for reason, operators in sorted(by_reason.items()))


def _reason(waived: Diagnostic) -> str:
    is_clash = waived.code == "builtin-clash"
    return f"{waived.code}: {'it replaces a built-in operator' if is_clash else waived.message}"


def _left_to_do(result: ImportResult) -> Iterator[str]:
    for task, applies in _TASKS.items():
        if operators := list(filter(applies, result.operators)):
            yield f"{task} {_names(operators)}"
    for operator in result.operators:
        yield from (f"{operator.draft.op_type}: {note}" for note in operator.draft.notes)
    if result.unknown_socs:
        socs = ", ".join(result.unknown_socs)
        yield f"describe {socs} under `chips:`; unknown chips get ops-info, but are not simulated"


def _names(operators: list[Imported]) -> str:
    names = [operator.draft.op_type for operator in operators]
    rest = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    return f"({', '.join(names[:_MAX_NAMED])}{rest})"
