"""Decides how often a kernel runs for one launch. Nothing else runs it again.

1. An optimistic run that meets anything wrong is thrown away, and a plain one takes its place.
   After a timeout, the plain one gets a tenth of the time, and counts only if it ends.
2. If cores share bytes, probing runs find the polls, and three more runs find what these order.
3. The shared bytes that are left get a run under a race checker.
4. Garbage that native code read gets runs with other values in its place.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

import numpy as np

from opbuild.model.diagnostic import Finding
from opbuild.model.soc import Chip
from opbuild.sim.kernel import Unsupported
from opbuild.sim.machine.attempt import Attempt
from opbuild.sim.machine.checks.outputs import check_input, check_output
from opbuild.sim.machine.checks.races import SharedBytes, find_shared_bytes, has_overlaps, sites_of
from opbuild.sim.machine.checks.scalar_garbage import Filler, lines_with_effect
from opbuild.sim.machine.checks.watcher import Watcher
from opbuild.sim.machine.cores.hand_offs import SCHEDULES, HandOffs
from opbuild.sim.machine.cores.polls import Probe, Trial, find_polls, possible_flags
from opbuild.sim.machine.faults import Fault, Restart, Site
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.global_memory import bytes_of
from opbuild.sim.machine.numbers.conversion import Array
from opbuild.sim.source import SourceLine

Program = Callable[[Machine], None]


class Reruns:
    def __init__(self, chip: Chip, program: Program, resolve: Callable[[Site], SourceLine]) -> None:
        self._chip = chip
        self._program = program
        self._resolve = resolve

    def judge(self, attempt: Attempt) -> tuple[Machine, list[Finding]]:
        """The machine of the run that counts, and the findings of all runs."""
        started = time.process_time()
        machine = self._run(attempt)
        if machine.attempt.is_optimistic and _has_timeout(machine.findings.all()):
            machine = self._after_timeout(machine, (time.process_time() - started) / 10)
        try:
            findings = machine.findings.all()
            if not machine.attempt.is_optimistic:
                shared = find_shared_bytes(machine.globals, machine.authors)
                if machine.may_poll and has_overlaps(machine.globals, machine.authors):
                    # Checked accesses are slow, but an old value may also start an endless loop.
                    seconds = 10 + 10 * (time.process_time() - started)
                    findings, shared = self._with_hand_offs(machine, findings, shared, seconds)
                findings = self._with_races(machine, findings, shared)
            if _has_timeout(findings):
                # A run that was cut off has no outcome to compare another with.
                findings += _garbage_before_timeout(machine)
            elif machine.scalar_garbage:
                # Garbage that bounds a loop must not cost the whole time limit again and again.
                seconds = 1 + 4 * (time.process_time() - started)
                findings = self._with_scalar_garbage(machine, findings, seconds)
            return machine, findings
        finally:
            machine.release()

    def _run(self, attempt: Attempt, watch: Callable[[Machine], Watcher] | None = None) -> Machine:
        while True:
            machine = Machine(self._chip, self._resolve, attempt)
            machine.watcher = watch(machine) if watch else None
            try:
                self._run_once(machine)
            except Restart as restart:
                _restore_outputs(machine)
                machine.release()
                attempt = replace(
                    attempt,
                    is_optimistic=False,
                    copies_tensors=attempt.copies_tensors or restart.copies_tensors,
                    shares_inputs=attempt.shares_inputs or restart.shares_inputs,
                )
            else:
                return machine

    def _run_once(self, machine: Machine) -> None:
        try:
            self._program(machine)
        except Fault as fault:
            machine.halt(fault)
        _check_tensors(machine)
        if machine.attempt.is_optimistic and not _is_clean(machine):
            raise Restart
        for buffer in machine.globals:
            buffer.write_back()

    def _after_timeout(self, first: Machine, seconds: float) -> Machine:
        """A core that ran ahead may have passed an error, at which a plain run soon stops."""
        _restore_outputs(first)
        plain = self._run(replace(first.attempt, is_optimistic=False, cpu_seconds=seconds))
        kept, dropped = (first, plain) if _has_timeout(plain.findings.all()) else (plain, first)
        dropped.release()
        return kept

    def _run_again(
        self, first: Machine, attempt: Attempt, watch: Callable[[Machine], Watcher] | None = None
    ) -> Machine:
        """The machine that it returns has released its memory."""
        _restore_outputs(first)
        machine = self._run(attempt, watch)
        machine.release()
        return machine

    def _probe(self, first: Machine, seconds: float, trial: Trial) -> Probe:
        probes: list[Probe] = []

        def watch(machine: Machine) -> Probe:
            probes.append(Probe(trial, machine))
            return probes[-1]

        # An old value may lead a kernel anywhere.
        with suppress(Unsupported):
            self._run_again(first, replace(_seeing_flags(first), cpu_seconds=seconds), watch)
        return probes[-1]

    def _possible_flags(self, first: Machine) -> dict[int, Array]:
        attempt = _seeing_flags(first)
        if attempt.shares_inputs == first.attempt.shares_inputs:
            return possible_flags(first)
        return possible_flags(self._run_again(first, attempt))

    def _with_hand_offs(
        self, first: Machine, findings: list[Finding], shared: Iterator[SharedBytes], seconds: float
    ) -> tuple[list[Finding], Iterator[SharedBytes]]:
        """Leaves out the shared bytes that flags hand over from one core to another."""
        if _has_timeout(findings):
            return findings, shared
        with _results_kept(first):
            if not (flags := self._possible_flags(first)):
                return findings, shared
            polls, flags = find_polls(flags, partial(self._probe, first, seconds))
            if not polls:
                return findings, shared
            watched = {part.buffer_number: np.zeros(0, np.int64) for part in shared} | flags
            # The front end's own races are judged again, now with the hand-offs.
            findings = [finding for finding in findings if finding.code != "race"]
            left: list[SharedBytes] = []
            for schedule in SCHEDULES:
                _restore_outputs(first)
                run = self._run(_seeing_flags(first), partial(HandOffs, watched, polls, schedule))
                assert isinstance(run.watcher, HandOffs)
                left += find_shared_bytes(run.globals, run.authors, run.watcher.unordered)
                run.release()
                known = {(finding.severity, *_place(finding)) for finding in findings}
                findings += [f for f in run.findings.all() if (f.severity, *_place(f)) not in known]
        return findings, iter(left)

    def _with_races(
        self, machine: Machine, findings: list[Finding], all_shared: Iterator[SharedBytes]
    ) -> list[Finding]:
        # For each tensor, the lines that have a race already. Another run could add nothing there.
        racing: defaultdict[int, set[tuple[str, int]]] = defaultdict(set)
        for shared in all_shared:
            known = racing[shared.buffer_number]
            sites = sites_of(machine.globals[shared.buffer_number], machine.authors, shared)
            if known and known.issuperset(map(self._resolve, sites)):
                continue
            attempt = replace(machine.attempt, shared=shared)
            checked = self._run_again(machine, attempt).findings.all()
            races = [finding for finding in checked if finding.code == "race"]
            new = [race for race in races if (race.file, race.line) not in known]
            if lines := {(race.file, race.line) for race in races if race.severity == "error"}:
                known |= lines
                findings = _without_early_reads(findings, checked)
            findings += [race for race in new if race not in findings]
        return findings

    def _with_scalar_garbage(
        self, machine: Machine, findings: list[Finding], seconds: float
    ) -> list[Finding]:
        with _results_kept(machine) as results:
            effect_of = partial(self._effect_of, machine, results, seconds)
            effects = lines_with_effect(list(machine.scalar_garbage), effect_of)
        errors = [
            line.finding(
                "uninitialized",
                f"reads {machine.scalar_garbage[line]}; with other garbage there, {effect}",
            )
            for line, effect in effects.items()
        ]
        others = (
            f for f in findings if f.code != "uninitialized" or (f.file, f.line) not in effects
        )
        return [*errors, *others]

    def _effect_of(
        self, first: Machine, results: list[Array], seconds: float, filler: Filler
    ) -> str | None:
        known = {_place(finding) for finding in _errors(first.findings.all())}
        attempt = replace(first.attempt, filler=filler, cpu_seconds=seconds)
        findings = self._run_again(first, attempt).findings.all()
        if new := [error for error in _errors(findings) if _place(error) not in known]:
            return f"line {new[0].line} fails with {new[0].code}"
        for buffer, before in zip(first.outputs, results, strict=True):
            assert buffer.array is not None
            differs = bytes_of(before) != bytes_of(buffer.array)
            changed = differs.reshape(-1, before.itemsize).any(axis=1)
            if buffer.padding is not None:
                changed &= ~buffer.padding.reshape(-1)
            if changed.any():
                return "the output changes"
        return None


def _seeing_flags(first: Machine) -> Attempt:
    has_written_input = any(buffer.role == "input" and buffer.writes for buffer in first.globals)
    shares_inputs = first.attempt.shares_inputs or has_written_input
    return replace(first.attempt, copies_tensors=True, shares_inputs=shares_inputs)


def _check_tensors(machine: Machine) -> None:
    for buffer in machine.globals:
        if buffer.role == "input":
            check_input(buffer)
        elif buffer.role != "workspace":
            check_output(buffer)
    for buffer in machine.globals:
        if buffer.race_checker is not None:
            buffer.race_checker.judge()
    for origin in machine.origins.by_key.values():
        if origin.noteworthy and origin.effect is None and not machine.halted:
            message = f"{origin}; that has no effect"
            machine.findings.add("uninitialized", "note", origin.site, origin.subject, message)


def _is_clean(machine: Machine) -> bool:
    """Whether a plain run would give the same. A timeout would only take as long again."""
    findings = machine.findings.all()
    if _has_timeout(findings):
        return True
    is_wrong = _errors(findings) or any(finding.code == "missing-sync" for finding in findings)
    return not (is_wrong or has_overlaps(machine.globals, machine.authors))


@contextmanager
def _results_kept(machine: Machine) -> Iterator[list[Array]]:
    """For runs whose outputs do not count."""
    outputs = [buffer.array for buffer in machine.outputs if buffer.array is not None]
    results = [array.copy() for array in outputs]
    yield results
    for array, result in zip(outputs, results, strict=True):
        array[...] = result


def _restore_outputs(machine: Machine) -> None:
    for buffer in machine.outputs:
        buffer.restore()


def _has_timeout(findings: list[Finding]) -> bool:
    return any(finding.code == "timeout" for finding in findings)


def _garbage_before_timeout(machine: Machine) -> list[Finding]:
    cause = "that may be why the kernel does not end"
    return [
        line.finding("uninitialized", f"reads {what}; {cause}", "warning")
        for line, what in machine.scalar_garbage.items()
    ]


def _errors(findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == "error"]


def _place(finding: Finding) -> tuple[str, str, int]:
    return finding.code, finding.file, finding.line


def _without_early_reads(findings: list[Finding], checked: list[Finding]) -> list[Finding]:
    """Bytes that another core had yet to write are reported as a race, not as unwritten."""
    lasting = {(f.file, f.line) for f in checked if f.code == "uninitialized"}
    return [f for f in findings if f.code != "uninitialized" or (f.file, f.line) in lasting]
