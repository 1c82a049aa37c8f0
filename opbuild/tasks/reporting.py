"""Writes the reports and the closing table, after the last test."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from opbuild.store import places
from opbuild.store.digests import digest_of
from opbuild.tasks.session import Session
from opbuild.tasks.step import Done, Step
from opbuild.tasks.waiver_steps import unused_waivers
from opbuild.testing.annotations import Annotation, annotate, case_annotations
from opbuild.testing.results import STAGES, WARNINGS_FAIL, CaseResult, FindingResult, Report, Stage
from opbuild.testing.summary import summary

_PAGE = f"{places.REPORTS}/index.html"


class WriteStageReport(Step):
    """The JSON and JUnit files of the cases that this run covered, fresh or not."""

    def __init__(self, session: Session, stage: Stage, warnings: list[FindingResult]) -> None:
        super().__init__(session)
        self.stage = stage
        self._warnings = warnings
        self.name = f"_{stage}_report"
        self.outputs = (f"{places.REPORTS}/{stage}.json", f"{places.REPORTS}/{stage}.xml")
        names = [step.name for step in session.tests if step.stage == stage]
        self.parts = [session.values[name] for name in names if name in session.values]
        # Such as those of ST, when the package could not be built.
        self.steps_left_out = len(names) - len(self.parts)
        self.cases: list[CaseResult] = [c for part in self.parts for c in part["report"]["cases"]]

    def facts(self) -> dict[str, str]:
        results = digest_of(repr(self._warnings), *(part["digest"] for part in self.parts))
        return {"the results": results, "the variable strict": repr(self.session.options.strict)}

    @cached_property
    def report(self) -> Report:
        from opbuild.testing.reports import merged

        own = Report(cases=[], kernels=[], sources={}, warnings=self._warnings)
        return merged([own, *(part["report"] for part in self.parts)])

    def run(self) -> Done:
        from opbuild.testing.reports import write_report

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
        return (*(stage.outputs[0] for stage in self._stages), *self._networks)

    def facts(self) -> dict[str, str]:
        specs = self.session.values["validate"]["model"]
        facts = {"the specs": specs, "what the run left out": repr(self._caveats())}
        return facts | {"the variable strict": repr(self.session.options.strict)}

    def run(self) -> Done:
        from opbuild.testing.page import write_page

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
        return Done()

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
    every_stage = (WriteStageReport(session, stage, warnings) for stage in STAGES)
    stages = [each for each in every_stage if wants_page or each.stage in words or each.parts]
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
    for step in (*stages, WritePage(session, stages)) if wants_page else stages:
        if not step.is_fresh:
            step.execute()
    if wants_page:
        print(f"report: {_PAGE}", flush=True)
    return WARNINGS_FAIL if options.strict and warnings else None


def _project_warnings(session: Session) -> list[FindingResult]:
    """Those that belong to no case."""
    about_specs = map(Annotation._make, session.values["validate"]["annotations"])
    return [each.as_finding() for each in (*about_specs, *unused_waivers(session))]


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
