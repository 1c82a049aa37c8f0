"""The process that builds the library for a run of pytest, and simulates its launches.

It is run as a program, with the project's path, a socket and the SoC or nothing.
"""

import os
import socket
import sys
from pathlib import Path
from typing import Any

import msgspec

from opbuild.model.diagnostic import Finding, UserError
from opbuild.programs.device import Device, Listener
from opbuild.programs.faults import INVALID_PARAMETER
from opbuild.programs.operators import ProjectOperators
from opbuild.programs.running import serve
from opbuild.programs.target import target_of
from opbuild.pytorch.building import LibraryBuild
from opbuild.pytorch.gaps import function_name
from opbuild.sim import KernelError, Unsupported


class _Server:
    """Answers pytest's own requests, and passes the library's on to the device."""

    def __init__(self, root: Path, soc: str | None) -> None:
        self._root = root
        self._soc = soc
        self._findings: list[Finding] = []
        self._printed: list[str] = []
        self._failure = ""

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        try:
            match request["call"]:
                case b"build":
                    return {"result": self._build()}
                case b"news":
                    return {"result": self._news()}
                case b"failure":
                    failure, self._failure = self._failure, ""
                    return {"result": failure}
                case b"missing":
                    raise self._why_missing(request["symbol"].decode(), tuple(request["stack"]))
            return self._device.answer(request)
        except Unsupported as stop:
            self._report(stop.finding)
        except KernelError as error:
            for finding in error.findings:
                self._report(finding)
        except UserError as error:
            self._report(Finding("bad-value", "error", "opbuild.yaml", 1, str(error)))
        return {"status": INVALID_PARAMETER}

    def _build(self) -> dict[str, Any]:
        target = target_of(self._root, self._soc)
        assert target.settings is not None
        operators = ProjectOperators(self._root, target.soc, target.chip)
        build = LibraryBuild(self._root, target.settings, target.chip, operators)
        program, self._gaps = build.program(), build.gaps
        listener = Listener(self._report, self._printed.append)
        self._device = Device(program, target.chip, operators, listener)
        return {
            "library": os.fsencode(program.executable.path),
            "properties": {
                "name": target.chip.name,
                "cube_core_num": target.chip.ai_cores,
                "vector_core_num": target.chip.vector_cores,
                "L2_cache_size": target.chip.l2_bytes,
            },
            "stands_for": build.stands_for,
        }

    def _news(self) -> dict[str, Any]:
        findings = msgspec.to_builtins(list(dict.fromkeys(self._findings)))
        news = {"findings": findings, "printed": "".join(self._printed)}
        self._findings, self._failure = [], ""
        self._printed.clear()
        return news

    def _report(self, finding: Finding) -> None:
        self._findings.append(finding)
        if finding.severity == "error":
            self._failure = self._failure or str(finding)

    def _why_missing(self, symbol: str, stack: tuple[int, ...]) -> KernelError | Unsupported:
        name = function_name(symbol).removesuffix("GetWorkspaceSize")
        place = self._device.lines.of(stack)
        own = Unsupported(place.finding("unsupported", f"{name} is not modelled"))
        return self._gaps.cause_of(symbol) or own


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    with socket.socket(fileno=int(sys.argv[2])) as ours, ours.makefile("rwb") as stream:
        serve(stream, _Server(Path.cwd(), sys.argv[3] or None).answer)
