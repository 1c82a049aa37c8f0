"""The step that finds the waivers for one place which a full run no longer needs."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from opbuild.reports.annotations import Annotation, annotate, diagnostic_annotation
from opbuild.reports.results import STAGES, CaseResult, FindingResult, fails_build
from opbuild.store.digests import digest_of
from opbuild.tasks.session import Session
from opbuild.tasks.step import Done, Step

if TYPE_CHECKING:
    from opbuild.model.diagnostic import Waiver


def unused_waivers(session: Session) -> list[Annotation]:
    """The first call shows them. Only a full run has any."""
    if not (session.values["validate"]["has_waivers"] and _is_full_run(session)):
        return []
    step = FindUnusedWaivers(session)
    if step.name not in session.values and not step.is_fresh:
        step.execute()
    return list(map(Annotation._make, session.values[step.name]["annotations"]))


def _is_full_run(session: Session) -> bool:
    """Whether every case and every network has a result, from this run or from a cache."""
    options, values = session.options, session.values
    has_networks = "networks" in values or not values["validate"]["networks"]
    tested = sum(step.name in values for step in session.tests if step.stage in STAGES)
    is_whole = not options.leaves_cases_out
    return is_whole and has_networks and tested == len(STAGES) * len(session.folders)


class FindUnusedWaivers(Step):
    name = "_waivers"

    def files(self) -> Iterable[str]:
        return sorted(self.session.values.get("networks") or ())

    def facts(self) -> dict[str, str]:
        values = self.session.values
        results = digest_of(*(each["digest"] for each in self._results()))
        return {"the results": results, "the specs": values["validate"]["model"]}

    def run(self) -> Done:
        from opbuild.spec.display import render_diagnostics

        unused = [waiver.unused() for waiver in self._unused()]
        value = {
            "warnings": render_diagnostics(self.root, unused),
            "annotations": list(map(diagnostic_annotation, unused)),
        }
        self.replay(value)
        return Done(value)

    def replay(self, value: Any) -> None:
        if value["warnings"]:
            print(value["warnings"], file=sys.stderr, flush=True)
            annotations = map(Annotation._make, value["annotations"])
            annotate(self.root, annotations, strict=self.session.options.strict)

    def _results(self) -> list[Any]:
        session = self.session
        return [session.values[step.name] for step in session.tests if step.stage in STAGES]

    def _unused(self) -> list[Waiver]:
        """A comment in a shared file is in use if any operator needs it."""
        from opbuild.spec.vocabulary import WAIVABLE_FINDINGS

        reports = [each["report"] for each in self._results()]
        cases: list[CaseResult] = [case for report in reports for case in report["cases"]]
        # A case that fails may have stopped before it reached the place.
        failing = {case["op"] for case in cases if fails_build(case, strict=False)}
        findings = [(case["op"], each) for case in cases for each in case["findings"]]
        findings += self._network_findings()
        found = {(op, (each["code"], each["file"], each["line"])) for op, each in findings}
        declared = [
            (operator.type, waiver)
            for operator in self.session.catalog.project.operators
            for waiver in operator.waivers
            if waiver.code in WAIVABLE_FINDINGS
        ]
        used = {waiver for op, waiver in declared if op in failing or (op, waiver.place) in found}
        return list(dict.fromkeys(waiver for _, waiver in declared if waiver not in used))

    def _network_findings(self) -> Iterator[tuple[str, FindingResult]]:
        from opbuild.reports.networks.results import NetworkResult, nodes_of
        from opbuild.reports.stages import read_json

        for file in (self.root / name for name in self.files()):
            for node in nodes_of(read_json(file, NetworkResult)) if file.is_file() else ():
                yield from ((node["operator"] or "", each) for each in node["findings"])
