"""`opbuild run`: chooses the chip, shows findings as they come, and decides the exit status."""

import argparse
import json
import re
import sys
from pathlib import Path

import msgspec

from opbuild.cli.project_option import project_root
from opbuild.model.diagnostic import Finding, UserError
from opbuild.model.releases import NEWEST_RELEASE, Number
from opbuild.model.soc import Chip, ChipTable
from opbuild.native.cache import compile_cache
from opbuild.native.guard import describe_signal
from opbuild.programs.building import Options, build_program
from opbuild.programs.device import Device, Listener
from opbuild.programs.operators import ProjectOperators
from opbuild.programs.running import run_program
from opbuild.registry.resolution import find_chip
from opbuild.sim import KernelError, Unsupported

_DEFAULT_SOC = "ascend910b"
_DEFINE = re.compile(r"(\w+(?:\([\w, .]*\))?)(?:=(.*))?")
_KILLED = 128


class _Findings:
    """Each place is shown once, however many launches reach it."""

    def __init__(self) -> None:
        self.by_place: dict[tuple[str, str, str, int], Finding] = {}

    def add(self, finding: Finding) -> None:
        place = finding.code, finding.severity, finding.file, finding.line
        if place not in self.by_place:
            self.by_place[place] = finding
            if finding.severity != "note" or finding.code == "cpu-debug":
                print(f"{finding}\n{_excerpt(finding)}", end="", file=sys.stderr, flush=True)

    def add_and_stop_if_unsupported(self, finding: Finding) -> None:
        if finding.code == "unsupported":
            raise Unsupported(finding)
        self.add(finding)

    @property
    def has_errors(self) -> bool:
        return any(each.severity == "error" for each in self.by_place.values())


def run_from_command_line(arguments: argparse.Namespace) -> int:
    if missing := next((file for file in arguments.files if not file.is_file()), None):
        raise UserError(f"there is no file {missing}")
    findings, status, launches = _Findings(), None, 0
    try:
        status, launches = _build_and_run(arguments, findings)
    except Unsupported as stop:
        findings.add(stop.finding)
    except KernelError as error:
        for finding in error.findings:
            findings.add(finding)
    if arguments.json:
        found = msgspec.to_builtins(list(findings.by_place.values()))
        report = {"exit_status": status, "launches": launches, "findings": found}
        arguments.json.write_text(json.dumps(report, indent=1) + "\n")
    return status or int(findings.has_errors)


def _build_and_run(arguments: argparse.Namespace, findings: _Findings) -> tuple[int, int]:
    """Gives the program's exit status, and the number of its launches."""
    root = project_root(arguments) if arguments.project else None
    soc, chip, cann = _target(root, arguments.soc)
    operators = ProjectOperators(root, soc)
    options = Options(arguments.include, "".join(map(_macro, arguments.defines)), cann)
    files = list(dict.fromkeys(arguments.files))
    program, notes = build_program(compile_cache(Path.cwd()), files, chip, options, operators)
    for note in notes:
        findings.add(note)
    listener = Listener(findings.add_and_stop_if_unsupported, _show)
    device = Device(program, chip, operators, listener)
    status = run_program(program, arguments.passed_on, device)
    if status < 0 and not findings.has_errors:
        findings.add(Finding("crash", "error", program.main_file, 1, describe_signal(-status)))
    return (_KILLED - status if status < 0 else status), device.launch_count


def _target(root: Path | None, soc: str | None) -> tuple[str, Chip, Number]:
    chips, cann = ChipTable(), NEWEST_RELEASE.number
    if root is not None:
        from opbuild.calling.specs import check_settings

        settings = check_settings(root, soc)
        chips, cann = settings.chip_table(), settings.release.number
        soc = soc or next(iter(settings.socs), None)
    chip = find_chip(chips, soc or _DEFAULT_SOC)
    if chip is None:
        raise UserError("a program needs a chip, and not the AI CPU alone")
    return soc or _DEFAULT_SOC, chip, cann


def _macro(define: str) -> str:
    if not (parts := _DEFINE.fullmatch(define)):
        raise UserError(f"-D takes NAME or NAME=VALUE, and not {define!r}")
    return f"#define {parts[1]} {1 if parts[2] is None else parts[2]}\n"


def _show(printed: str) -> None:
    print(printed, end="", flush=True)


def _excerpt(finding: Finding) -> str:
    path = Path(finding.file)
    lines = path.read_bytes().splitlines() if path.is_file() else []
    text = b"".join(lines[finding.line - 1 : finding.line]).decode(errors="replace")
    return f"{finding.line:>5} | {text}\n" if text.strip() and finding.line > 1 else ""
