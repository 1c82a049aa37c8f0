"""Writes the reports and the closing table, after the last test."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from opbuild.reports.annotations import Annotation, annotate, case_annotations
from opbuild.reports.results import (
    REPORTED_STAGES,
    STAGES,
    WARNINGS_FAIL,
    CaseResult,
    FindingResult,
    Report,
    Stage,
    fails_build,
)
from opbuild.reports.summary import summary
from opbuild.store import places
from opbuild.store.digests import digest_of
from opbuild.store.trees import remove_files
from opbuild.tasks.old_reports import stage_report_name
from opbuild.tasks.session import Session
from opbuild.tasks.step import Done, Step
from opbuild.tasks.waiver_steps import unused_waivers

_PAGE = f"{places.REPORTS}/index.html"


class WriteStageReport(Step):
    """The JSON and JUnit files of the cases that this run covered, fresh or not."""

    def __init__(self, session: Session, stage: Stage, warnings: list[FindingResult]) -> None:
        super().__init__(session)
        self.stage = stage
        self._warnings = warnings
        self.name = stage_report_name(stage)
        self.outputs = (f"{places.REPORTS}/{stage}.json", f"{places.REPORTS}/{stage}.xml")
        names = [step.name for step in session.tests if step.stage == stage]
        self.parts = [session.values[name] for name in names if name in session.values]
        # Such as those of ST, when the package could not be built.
        self.steps_left_out = len(names) - len(self.parts)
        self.cases: list[CaseResult] = [c for part in self.parts for c in part["report"]["cases"]]

    def facts(self) -> dict[str, str]:
        results = digest_of(repr(self._warnings), *(part["digest"] for part in self.parts))
        return {"the results": results, "the variable strict": repr(self.session.options.strict)}

    @property
    def has_failures(self) -> bool:
        return any(fails_build(case, strict=self.session.options.strict) for case in self.cases)

    @cached_property
    def report(self) -> Report:
        from opbuild.reports.stages import merged

        own = Report(cases=[], kernels=[], sources={}, warnings=self._warnings)
        return merged([own, *(part["report"] for part in self.parts)])

    def run(self) -> Done:
        from opbuild.reports.stages import write_report

        strict = self.session.options.strict
        write_report(self.root / places.REPORTS, self.stage, self.report, strict=strict)
        return Done()


class WritePage(Step):
    name = "report"
    outputs = (_PAGE,)

    def __init__(self, session: Session, stages: Sequence[WriteStageReport]) -> None:
        super().__init__(session)
        self._stages = stages
        # Only those that this run vouches for.
        self._networks: list[str] = sorted(session.values.get("networks") or ())

    def files(self) -> Iterable[str]:
        return self._networks

    def facts(self) -> dict[str, str]:
        specs = self.session.values["validate"]["model"]
        facts = {"the specs": specs, "what the run left out": repr(self._caveats())}
        for stage in self._stages:
            facts[f"the results of {stage.stage}"] = stage.facts()["the results"]
        return facts | {"the variable strict": repr(self.session.options.strict)}

    def run(self) -> Done:
        from opbuild.reports.page import write_page

        reports = {stage.stage: stage.report for stage in self._stages}
        write_page(
            self.root / places.REPORTS,
            reports,
            self.session.catalog.project,
            [self.root / file for file in self._networks if (self.root / file).is_file()],
            self._caveats(),
            strict=self.session.options.strict,
            jobs=self.session.options.jobs,
        )
        return Done({"shows_failures": any(stage.has_failures for stage in self._stages)})

    def _caveats(self) -> list[str]:
        caveats = [
            f"An error kept {stage.stage} from running for {count} operator{'s' * (count > 1)}."
            for stage in self._stages
            if (count := stage.steps_left_out)
        ]
        values = self.session.values
        if values["validate"]["networks"] and "networks" not in values:
            caveats.append("An error kept the networks from being verified.")
        if filters := self.session.invocation.spelt(["soc", "case", "variant", "shard"]):
            caveats.append(f"Only a part of the cases ran: {' '.join(filters)}")
        return caveats


def report(session: Session) -> str | None:
    """Gives a reason to fail the run."""
    words, options = session.invocation.words, session.options
    wants_page = not words or "report" in words
    warnings = _project_warnings(session)
    every_stage = (WriteStageReport(session, stage, warnings) for stage in REPORTED_STAGES)
    wanted = (*words, *(STAGES if wants_page else ()))
    stages = [each for each in every_stage if each.stage in wanted or each.parts]
    cases: Mapping[Stage, list[CaseResult]] = {each.stage: each.cases for each in stages}
    every_case = [case for each in stages for case in each.cases]
    # A shard cannot tell that no other shard has a match.
    must_match = options.is_filtered and options.shard[1] == 1
    if must_match and (unmatched := _unmatched_filters(session, every_case)):
        return f"no case matches {' '.join(unmatched)}"

    annotations = case_annotations(every_case, strict=options.strict)
    annotate(session.root, annotations, strict=options.strict)
    if stages:
        print(f"\n{summary(cases, strict=options.strict)}", flush=True)
    for stage in stages:
        # Unlike the page, these files cannot say what is missing, and would read as a pass.
        _write(stage, is_wanted=stage.has_failures or not stage.steps_left_out)
    if wants_page:
        _write(WritePage(session, [each for each in stages if each.stage in STAGES]))
        print(f"report: {_PAGE}", flush=True)
    return WARNINGS_FAIL if options.strict and warnings else None


def _project_warnings(session: Session) -> list[FindingResult]:
    """Those that belong to no case."""
    about_specs = map(Annotation._make, session.values["validate"]["annotations"])
    return [each.as_finding() for each in (*about_specs, *unused_waivers(session))]


def _write(step: Step, *, is_wanted: bool = True) -> None:
    step.session.old_reports.bring_back(step.name)
    if is_wanted and step.is_fresh:
        return
    remove_files(step.root, step.outputs)
    if is_wanted:
        step.execute()


def _unmatched_filters(session: Session, cases: list[CaseResult]) -> list[str]:
    """Each word of each filter must select a case, so that a misspelt one cannot pass unseen."""
    from opbuild.testing.plan import Selection

    options, chips = session.options, session.catalog.context.chips
    alone = {f"soc={word}": Selection(socs=(word,)) for word in options.soc}
    alone |= {f"case={word}": Selection(cases=(word,)) for word in options.case}
    alone |= {f"variant={word}": Selection(variants=(word,)) for word in options.variant}
    return [
        text
        for text, selection in alone.items()
        if not any(selection.has(chips, c["soc"], c["name"], c["variant"]) for c in cases)
    ]
