"""The verdict on one case, in the shape that the JSON reports have.

These are plain dicts, so that a build with nothing to do reports without loading the model.
"""

from collections.abc import Iterable, Sequence
from typing import Literal, NotRequired, TypedDict

Stage = Literal["ut", "st", "compile"]
Status = Literal["passed", "failed", "unsupported", "unchecked", "skipped"]

STAGES: tuple[Stage, ...] = ("ut", "st")
# Each has a report. That of `compile` is no part of the page, since it runs nothing.
REPORTED_STAGES: tuple[Stage, ...] = (*STAGES, "compile")
STATUSES: tuple[Status, ...] = ("passed", "failed", "unsupported", "unchecked", "skipped")

# Stands for all of an operator's cases on a SoC where none can run.
ALL_CASES = "*"
# The names of the results of `doit compile`, in the order of the work.
READING, HOST, KERNEL = "reading", "host", "kernel"

# Why a case of a repository's own list is skipped by default.
TOO_LARGE = "it is large; raise elements=, or name it with case="
SMALL_CASE_ELEMENTS = 2**18

WARNINGS_FAIL = "warnings fail under strict=1"


class ErrorMap(TypedDict):
    """Where the wrong elements lie, with the last axis across and all the others down."""

    tensor: str
    shape: list[int]
    # A digit for each cell: 0 if none of its elements is wrong, and up to 9 if all are.
    rows: list[str]


class FindingResult(TypedDict):
    code: str
    severity: str
    file: str
    line: int
    message: str
    map: NotRequired[ErrorMap]
    # The severity that it had, if a waiver has made it a note.
    waived: NotRequired[str]


class Shrunk(TypedDict):
    """The smallest case found that fails in the same way."""

    # Text for tests.yaml.
    entry: str
    findings: list[FindingResult]


class KernelWork(TypedDict):
    """What was counted for one kernel on one chip, over all the cases that launched it."""

    op: str
    soc: str
    file: str
    entry: str
    runs: int
    # By memory, such as "UB".
    peak_bytes: dict[str, int]
    capacity_bytes: dict[str, int]
    moved_bytes: dict[str, int]
    instructions: dict[str, int]
    # Only a DSL kernel has this: the elements that each call gave. Its `instructions` are calls,
    # its `moved_bytes` the sizes of its tensors, and its other counts are empty.
    elements: NotRequired[dict[str, int]]
    lanes_used: int
    lanes_offered: int
    # The case that ran the most instructions, and how many of them each core ran.
    largest_case: str
    instructions_per_core: list[int]
    # Also of that case, as in `sim.Work`.
    tile_bytes: int
    has_strided_copies: bool
    # Only an AI CPU kernel has this, for the case that wrote the most. Its `moved_bytes` are those
    # written to each output, and its other counts are empty.
    written_bytes_per_block: NotRequired[list[int]]
    # By file.
    lines_run: dict[str, list[int]]
    lines_not_run: dict[str, list[int]]


class CaseResult(TypedDict):
    op: str
    soc: str
    name: str
    variant: dict[str, str]
    status: Status
    findings: list[FindingResult]
    # Why the case is skipped or unchecked.
    reason: NotRequired[str]
    # What the author's code printed.
    output: NotRequired[str]
    shrunk: NotRequired[Shrunk]
    # The command that runs this case alone, if it did not pass or has warnings.
    rerun: NotRequired[str]
    # Only on the way from a worker: a report has the sums.
    work: NotRequired[KernelWork]


class Report(TypedDict):
    cases: list[CaseResult]
    kernels: list[KernelWork]
    # By file and line number, the lines that the others point at, as they were when tested.
    sources: dict[str, dict[str, str]]
    # Those of no case: about the specs, and about waivers that nothing needs.
    warnings: NotRequired[list[FindingResult]]


def case_result(
    op_type: str,
    soc: str,
    name: str,
    status: Status = "passed",
    reason: str | None = None,
    variant: dict[str, str] | None = None,
) -> CaseResult:
    result = CaseResult(
        op=op_type, soc=soc, name=name, variant=variant or {}, status=status, findings=[]
    )
    if reason is not None:
        result["reason"] = reason
    return result


def first_error_code(result: CaseResult) -> str | None:
    return next((each["code"] for each in result["findings"] if each["severity"] == "error"), None)


def errors_in(findings: Iterable[FindingResult]) -> list[FindingResult]:
    return [finding for finding in findings if finding["severity"] == "error"]


def warnings_in(findings: Iterable[FindingResult]) -> list[FindingResult]:
    return [finding for finding in findings if finding["severity"] == "warning"]


def causes(result: CaseResult) -> list[FindingResult]:
    """The findings for which the case may fail the build: if it passed, only under strict=1."""
    chosen = warnings_in if result["status"] == "passed" else errors_in
    return chosen(result["findings"])


def place_of(finding: FindingResult) -> tuple[str, str, int]:
    return finding["code"], finding["file"], finding["line"]


def first_at_each_place(findings: Iterable[FindingResult]) -> list[FindingResult]:
    first: dict[tuple[str, str, int], FindingResult] = {}
    for finding in findings:
        first.setdefault(place_of(finding), finding)
    return list(first.values())


def case_warnings(cases: Iterable[CaseResult]) -> list[FindingResult]:
    return first_at_each_place(each for case in cases for each in warnings_in(case["findings"]))


def project_warnings(reports: Iterable[Report]) -> list[FindingResult]:
    return first_at_each_place(each for report in reports for each in report.get("warnings", ()))


def alike(results: Iterable[CaseResult]) -> list[list[CaseResult]]:
    """One fault usually fails many cases. This groups those that end in the same way."""
    groups: dict[object, list[CaseResult]] = {}
    for result in results:
        places = tuple(map(place_of, causes(result)[:1]))
        key = (result["op"], result["status"], result.get("reason"), places)
        groups.setdefault(key, []).append(result)
    return list(groups.values())


def fails_build(result: CaseResult, *, strict: bool) -> bool:
    if strict:
        return result["status"] != "passed" or bool(causes(result))
    return result["status"] in ("failed", "unsupported")


def in_report_order(results: Sequence[CaseResult]) -> list[CaseResult]:
    """One order however the work was shared out, without `ALL_CASES` where real cases exist."""
    tested = {(r["op"], r["soc"]) for r in results if r["name"] != ALL_CASES}
    kept = (r for r in results if r["name"] != ALL_CASES or (r["op"], r["soc"]) not in tested)
    return sorted(kept, key=lambda result: (result["op"], result["soc"], case_title(result)))


def case_title(result: CaseResult) -> str:
    variant = ",".join(f"{name}={value}" for name, value in result["variant"].items())
    return f"{result['name']}[{variant}]" if variant else result["name"]


def finding_text(finding: FindingResult) -> str:
    return "{file}:{line}: {severity}[{code}]: {message}".format(**finding)
