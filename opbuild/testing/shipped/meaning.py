"""Judges a listed case's failure. A list leaves some things to the tool that it was written for."""

import posixpath

from opbuild.model.architectures import ARCHITECTURE, architectures_of
from opbuild.model.prototype import Prototype
from opbuild.reports.results import CaseResult, FindingResult, errors_in
from opbuild.runtime.host_build import launches_when_empty
from opbuild.testing.context import TestContext
from opbuild.testing.shipped.listed import ListedCase

_WHATEVER_THE_DATA = ("compile-error", "missing-module", "unsupported")
_OF_A_LAUNCH = ("crash", "bad-argument")
# A list serves every chip, and an aclnn function has other kernels for what this one turns down.
_REFUSALS = (
    "refused",
    "not-registered",
    "bad-data",
    "bad-shape",
    "missing-attr",
    "missing-input",
)


def as_meant(context: TestContext, result: CaseResult, listed: ListedCase) -> CaseResult:
    errors = errors_in(result["findings"])
    if result["status"] != "failed":
        return result
    if reason := _why_not_run(context, listed, errors[0]):
        return result | {"status": "skipped", "reason": reason, "findings": []}
    if reason := _why_in_doubt(context, listed, result["soc"], errors):
        for error in errors:
            error["severity"] = "warning"
        return result | {"status": "unchecked", "reason": reason}
    return result


def _why_not_run(context: TestContext, listed: ListedCase, error: FindingResult) -> str | None:
    if error["code"] == "no-rule":
        return f"{error['message']}; the list gives none, so state it in op.yaml"
    if error["code"] in _REFUSALS or error["code"].startswith("unsupported-dtype"):
        return error["message"]
    if error["code"] in _OF_A_LAUNCH and _needs_no_launch(context, listed):
        return "every output is empty, and CANN then launches nothing"
    return None


def _why_in_doubt(
    context: TestContext, listed: ListedCase, soc: str, errors: list[FindingResult]
) -> str | None:
    outputs = [each.name for each in (context.operator.prototype or Prototype()).outputs]
    others = [error for error in errors if not _misses_content(error, outputs)]
    if not others:
        return "the list does not say which outputs the caller fills or ignores"
    if errors[0]["code"] in _WHATEVER_THE_DATA:
        return None
    if listed.has_guessed_data:
        return "the list's executor prepares its integer inputs, and here they are drawn"
    if listed.is_indirect:
        return "the list is for another aclnn function, which may not pass this case to the kernel"
    if listed.is_for_aclnn and errors[0]["code"] == "attr-type":
        return "the aclnn function may not call this code, which can be for the graph's prototype"
    if _is_for_other_chip(context, listed, soc) and all(map(_turns_case_down, others)):
        return "the list is for another chip, whose kernel may take cases that this one does not"
    return None


def _is_for_other_chip(context: TestContext, listed: ListedCase, soc: str) -> bool:
    folder, chip = posixpath.dirname(listed.case.location.file), context.chips.find(soc)
    stated = ARCHITECTURE.fullmatch(posixpath.basename(folder))
    return bool(stated and chip and stated[0] not in architectures_of(chip.family)[0])


def _turns_case_down(error: FindingResult) -> bool:
    """Whether golden or the tiling gave up, so that the kernel did nothing wrong."""
    is_in_tiling = error["code"] == "crash" and "/op_host/" in error["file"]
    return error["code"] == "golden" or is_in_tiling or error["message"].startswith("block_dim is")


def _needs_no_launch(context: TestContext, listed: ListedCase) -> bool:
    shapes = [shape for each in listed.case.output_shapes.values() for shape in each]
    is_empty = bool(shapes) and all(0 in shape for shape in shapes)
    return is_empty and not launches_when_empty(context.project, context.root, context.operator)


def _misses_content(error: FindingResult, outputs: list[str]) -> bool:
    """Whether an output that the caller had filled would avoid it."""
    reads = (f" of {name}, which was never written" in error["message"] for name in outputs)
    return error["code"] == "unwritten-output" or (error["code"] == "uninitialized" and any(reads))
