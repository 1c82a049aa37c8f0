"""Runs `opbuild run` in a process of its own, as the command line does."""

import json
import multiprocessing
import os
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from opbuild.cli.main import main
from opbuild.model.diagnostic import Finding

SOURCES = Path(__file__).parent / "sources"

# The imports would take longer than most runs, so each run is a fork of this one process.
_STARTER = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _command(words, folder, environment, outputs):
    os.chdir(folder)
    os.environ.update(environment)
    for number in (1, 2):
        with (outputs / str(number)).open("w") as file:
            os.dup2(file.fileno(), number)
    sys.exit(main(words))


def _exit_status(*arguments):
    import_module("opbuild.cli.programs")
    process = multiprocessing.get_context("fork").Process(target=_command, args=arguments)
    process.start()
    process.join(300)
    process.kill()
    return process.exitcode


class Run:
    def __init__(self, folder, *words):
        self.folder = folder
        with TemporaryDirectory() as name:
            outputs = Path(name)
            report = outputs / "report.json"
            words = ["run", "--json", str(report), *map(str, words)]
            started = _STARTER.submit(_exit_status, words, folder, dict(os.environ), outputs)
            self.status = started.result()
            self.output, self.errors = ((outputs / each).read_text() for each in "12")
            assert "Traceback" not in self.errors, self.errors
            self.report = json.loads(report.read_text())

    @property
    def findings(self):
        """As text, with the comment that marks a line in place of its file and number."""
        texts = (str(Finding(**each)) for each in self.report["findings"])
        return [re.sub(r"(\S+\.(?:asc|cpp)):(\d+)", self._mark, text) for text in texts]

    def _mark(self, place):
        line = (self.folder / place[1]).read_bytes().splitlines()[int(place[2]) - 1]
        return f"<{line.partition(b'  // ')[2].decode()}>"


class Scenarios:
    """A program in sources/. A run shows each code once for a line, so choose them apart."""

    def __init__(self, *words):
        self._words = words

    def run(self, *names):
        return Run(SOURCES, *self._words, "--", *names)

    def findings(self, *names, status=1):
        """For scenarios that run to their ends."""
        run = self.run(*names)
        assert run.output == "".join(f"{name} ended\n" for name in names), run.errors
        assert run.status == status, run.errors
        return run.findings
