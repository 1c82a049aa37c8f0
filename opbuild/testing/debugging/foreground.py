"""The program that runs one case at the terminal. It exits with 0 unless the author has quit."""

import pdb
import pickle
import sys
from bdb import BdbQuit
from collections.abc import Iterator
from pathlib import Path
from types import TracebackType
from typing import NoReturn

from opbuild.reports.results import CaseResult, FindingResult, errors_in, finding_text
from opbuild.sim.kernel import Array
from opbuild.testing import evidence
from opbuild.testing.debugging.jobs import Watched
from opbuild.testing.failure import is_authors


def main(debugger: str, job_file: str, result_file: str) -> int:
    watched: Watched = pickle.loads(Path(job_file).read_bytes())
    with evidence.collecting() as collected:
        try:
            result = watched.perform()
        except BdbQuit:
            return 1
        except KeyboardInterrupt as interrupt:
            _open(_authors_part(interrupt) or interrupt.__traceback__)
            return 1
    errors = list(_chain(collected.error))
    if any(isinstance(error, BdbQuit) for error in errors):
        return 1
    Path(result_file).write_bytes(pickle.dumps(result))
    if debugger != "pdb" or result["status"] not in ("failed", "unsupported"):
        return 0

    print(*map(finding_text, errors_in(result["findings"])), sep="\n", flush=True)
    traces = (trace for error in reversed(errors) if (trace := _authors_part(error)))
    return _open(next(traces, None) or _among_the_tensors(watched, result))


def _open(trace: TracebackType | None) -> int:
    debugger = pdb.Pdb()
    debugger.reset()
    debugger.interaction(None, trace)
    return int(debugger.quitting)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _authors_part(error: BaseException) -> TracebackType | None:
    """The traceback down to the author's innermost frame, which is where pdb then opens."""
    steps = []
    trace = error.__traceback__
    while trace is not None:
        steps.append(trace)
        trace = trace.tb_next
    while steps and not is_authors(steps[-1].tb_frame.f_code.co_filename):
        steps.pop()
    for step in reversed(steps):
        trace = TracebackType(trace, step.tb_frame, step.tb_lasti, step.tb_lineno)
    return trace


def _among_the_tensors(watched: Watched, result: CaseResult) -> TracebackType | None:
    """A wrong value, or a fault of the machine's, comes after the author's Python has returned."""
    print("Look at `inputs`, `outputs` and `golden`, each by tensor name, and at `findings`.")
    tensors = watched.tensors
    try:
        _case_failed(tensors["input"], tensors["output"], tensors["golden"], result["findings"])
    except AssertionError as error:
        return error.__traceback__


def _case_failed(
    inputs: dict[str, Array],
    outputs: dict[str, Array],
    golden: dict[str, Array],
    findings: list[FindingResult],
) -> NoReturn:
    raise AssertionError("the case failed")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
