"""What it means when an operator turns generated cases down."""

from msgspec.structs import replace

from opbuild.model.cases import Case
from opbuild.model.diagnostic import Location
from opbuild.model.dtypes import DTYPES
from opbuild.reports.results import CaseResult, errors_in, first_error_code
from opbuild.runtime.failure import error_at
from opbuild.testing.cases.format_selection import plan_selected_runs
from opbuild.testing.cases.named_cases import AFTER_TIMEOUTS, CaseJob
from opbuild.testing.generated.plans import Plan, PlanRequest
from opbuild.testing.plan import Selection, plan_runs
from opbuild.testing.runner import Runner
from opbuild.testing.vendor.files import files_matching

_NO_SHAPE = (
    "the operator refused every generated case;"
    " give its inputs shape patterns, or tests.yaml a case or `generate` bounds"
)


def is_refused(result: CaseResult) -> bool:
    is_turned_down = result["status"] == "skipped" and result.get("reason") != AFTER_TIMEOUTS
    return is_turned_down or first_error_code(result) == "refused"


def skipped_if_refused(result: CaseResult) -> CaseResult:
    """A kernel may turn down on purpose what op.yaml admits. That is neither fault nor pass."""
    if first_error_code(result) == "refused":
        result["status"], result["reason"] = "skipped", errors_in(result["findings"])[0]["message"]
        result["findings"] = []
    return result


def without_cases(job: PlanRequest, plan: Plan, runner: Runner) -> CaseResult:
    if plan.objection is not None:
        return CaseJob(job.context, job.run).verdict([plan.objection], completed=False)
    # The vendor's test files have the shapes that an imported operator takes.
    has_files = files_matching(job.context.root, job.context.operator.folder, "*.json")
    if has_files or _has_named_case(job, runner):
        return job.run.result("skipped", _NO_SHAPE)
    return _nothing_compared(job, job.run.case.location, _NO_SHAPE)


def all_refused(job: PlanRequest, example: CaseResult, runner: Runner) -> CaseResult | None:
    """None where a named case tests the variant."""
    if _has_named_case(job, runner):
        return None
    at, reason = job.run.case.location, example.get("reason")
    for error in errors_in(example["findings"])[:1]:
        at, reason = Location(error["file"], error["line"]), error["message"]
    advice = "if it takes only certain shapes, give it a named case"
    return _nothing_compared(job, at, f"the kernel refused every case, as in: {reason}; {advice}")


def _nothing_compared(job: PlanRequest, at: Location, cause: str) -> CaseResult:
    variant = ", ".join(job.run.variant.values())
    message = f"nothing was compared{f' for {variant}' * bool(variant)}: {cause}"
    finding = error_at("nothing-compared", at, message)
    return CaseJob(job.context, job.run).verdict([finding], completed=False)


def _has_data(case: Case) -> bool:
    """Empty inputs leave nothing to compare."""
    shapes = [data.shape or () for items in case.inputs.values() for data in items]
    return not shapes or not all(0 in shape for shape in shapes)


def _has_named_case(job: PlanRequest, runner: Runner) -> bool:
    """Such a case fails by itself if the kernel refuses it."""
    context, own = job.context, job.run
    runs = plan_runs(context.operator, context.suite, context.chips, Selection(socs=(own.soc,)))
    compared = (run for run in runs if not run.skipped and run.case.error is None)
    names = tuple(
        run.case.name for run in compared if run.column == own.column and _has_data(run.case)
    )
    config = context.operator.config_for(own.family)
    if not (names and config and config.may_select_formats):
        return bool(names)
    # It is only skipped if op_select_format does not offer its dtypes.
    dtypes = [value for value in own.variant.values() if value in DTYPES]
    selection = Selection((own.soc,), names, ("+".join(dtypes),) if dtypes else ())
    planned, _ = plan_selected_runs(replace(context, selection=selection), runner)
    return bool(planned)
