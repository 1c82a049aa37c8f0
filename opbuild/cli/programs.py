"""`opbuild run`: chooses the chip, shows findings as they come, and decides the exit status."""

import argparse
import json
import re
import signal
import sys
from pathlib import Path

import msgspec

from opbuild.cli.project_option import project_root
from opbuild.model.diagnostic import Finding, UserError
from opbuild.native.cache import compile_cache
from opbuild.native.guard import describe_signal
from opbuild.programs.building import Options, Program, build_program
from opbuild.programs.device import Device, Listener
from opbuild.programs.operators import ProjectOperators
from opbuild.programs.running import run_program
from opbuild.programs.source_text import text_at
from opbuild.programs.target import target_of
from opbuild.sim import KernelError, Unsupported
from opbuild.sim.source import SourceLine

_DEFINE = re.compile(r"(\w+(?:\([\w, .]*\))?)(?:=(.*))?")
_KILLED = 128
# These explain what the program prints. Other notes are only in the report.
_SHOWN_NOTES = ("cpu-debug", "stand-in")


class _Findings:
    """Each place is shown once, however many launches reach it."""

    def __init__(self) -> None:
        self.by_place: dict[tuple[str, str, str, int], Finding] = {}

    def add(self, finding: Finding) -> None:
        place = finding.code, finding.severity, finding.file, finding.line
        if place not in self.by_place:
            self.by_place[place] = finding
            if finding.severity != "note" or finding.code in _SHOWN_NOTES:
                print(f"{finding}\n{_excerpt(finding)}", end="", file=sys.stderr, flush=True)

    def add_and_stop_if_unsupported(self, finding: Finding) -> None:
        if finding.code == "unsupported":
            raise Unsupported(finding)
        self.add(finding)

    @property
    def has_errors(self) -> bool:
        return any(each.severity == "error" for each in self.by_place.values())


def run_from_command_line(arguments: argparse.Namespace) -> int:
    if arguments.json:
        # If the run does not start, the report of an earlier one must not stay.
        arguments.json.parent.mkdir(parents=True, exist_ok=True)
        arguments.json.write_text("")
    if missing := next((file for file in arguments.files if not file.is_file()), None):
        raise UserError(f"there is no file {missing}")
    findings, status, device = _Findings(), None, None
    try:
        program, device = _build(arguments, findings)
        status = _run(program, arguments.passed_on, device, findings)
    except Unsupported as stop:
        findings.add(stop.finding)
    except KernelError as error:
        for finding in error.findings:
            findings.add(finding)
    if arguments.json:
        found = msgspec.to_builtins(list(findings.by_place.values()))
        launches = device.launch_count if device else 0
        report = {"exit_status": status, "launches": launches, "findings": found}
        arguments.json.write_text(json.dumps(report, indent=1) + "\n")
    return status or int(findings.has_errors)


def _build(arguments: argparse.Namespace, findings: _Findings) -> tuple[Program, Device]:
    root = project_root(arguments) if arguments.project else None
    target = target_of(root, arguments.soc)
    chip = target.chip
    operators = ProjectOperators(root, target.soc, chip)
    options = Options(arguments.include, "".join(map(_macro, arguments.defines)), target.cann)
    files = list(dict.fromkeys(arguments.files))
    program, notes = build_program(compile_cache(Path.cwd()), files, chip, options, operators)
    for note in notes:
        findings.add(note)
    listener = Listener(findings.add_and_stop_if_unsupported, _show)
    return program, Device(program, chip, operators, listener)


def _run(program: Program, words: list[str], device: Device, findings: _Findings) -> int:
    """Gives the exit status as a shell does."""
    status = run_program(program, words, device)
    if status >= 0:
        return status
    # SIGPIPE says only that the reader, such as `head`, has had enough.
    if not findings.has_errors and -status != signal.SIGPIPE:
        findings.add(Finding("crash", "error", program.main_file, 1, describe_signal(-status)))
    return _KILLED - status


def _macro(define: str) -> str:
    if not (parts := _DEFINE.fullmatch(define)):
        raise UserError(f"-D takes NAME or NAME=VALUE, and not {define!r}")
    return f"#define {parts[1]} {1 if parts[2] is None else parts[2]}\n"


def _show(printed: str) -> None:
    print(printed, end="", flush=True)


def _excerpt(finding: Finding) -> str:
    """A finding with no place of its own is at line 1."""
    text = text_at(SourceLine(finding.file, finding.line))
    return f"{finding.line:>5} | {text}\n" if text.strip() and finding.line > 1 else ""
