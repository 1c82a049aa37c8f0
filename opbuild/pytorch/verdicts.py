"""Lets what the simulator found decide the outcome of a test."""

import warnings
from collections.abc import Generator
from functools import partial

import pytest

from opbuild.model.diagnostic import Finding
from opbuild.programs.source_text import text_at
from opbuild.pytorch.modules import missing_name
from opbuild.pytorch.simulator import Simulator
from opbuild.sim.source import SourceLine

# Why opbuild skipped a part of a test.
_GAP = pytest.StashKey[str]()


class KernelWarning(UserWarning):
    pass


class Verdicts:
    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """After each phase of a test, and after each subtest."""
        # For a unittest case, pytest keeps the error here, and would prefer it to ours.
        kept = getattr(item, "_excinfo", None) or []
        raised = call.excinfo or next(iter(kept), None)
        verdict, printed = self._verdict(raised.value if raised else None)
        item.add_report_section(call.when, "stdout", printed)
        if verdict:
            del kept[:1]
            call.excinfo = pytest.CallInfo.from_call(partial(_raise, verdict), call.when).excinfo
        ending = call.excinfo.value if call.excinfo else None
        if isinstance(ending, pytest.skip.Exception) and (verdict or "not modelled" in str(ending)):
            item.stash[_GAP] = str(ending)
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        """pytest would pass a test whose subtests are skipped."""
        yield
        if _GAP in item.stash:
            raise pytest.skip.Exception(item.stash[_GAP], _use_item_location=True)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        """A module may call operators while it is imported."""
        report = yield
        verdict, _ = self._verdict(None)
        if isinstance(verdict, pytest.fail.Exception):
            report.outcome, report.longrepr = "failed", str(verdict)
        elif verdict:
            report.outcome, report.longrepr = "skipped", (str(collector.path), 1, str(verdict))
        return report

    def _verdict(self, raised: BaseException | None) -> tuple[BaseException | None, str]:
        """None if the test's own outcome stands. Also gives what kernels printed."""
        findings, printed = self._simulator.news()
        for each in (each for each in findings if each.severity == "warning"):
            message = f"[{each.code}] {each.message}"
            warnings.warn_explicit(message, KernelWarning, each.file, each.line)
        errors = [each for each in findings if each.severity == "error"]
        if faults := [each for each in errors if each.code != "unsupported"]:
            failure = "\n".join(map(_with_its_line, faults))
            return pytest.fail.Exception(failure, pytrace=False), printed
        if errors or (name := missing_name(raised)):
            reason = str(errors[0]) if errors else f"{name} is not modelled"
            return pytest.skip.Exception(reason, _use_item_location=True), printed
        return None, printed


def _raise(error: BaseException) -> None:
    raise error


def _with_its_line(finding: Finding) -> str:
    text = text_at(SourceLine(finding.file, finding.line)).strip()
    return f"{finding}\n    {text}" if text else str(finding)
