"""Turns an exception from an author's Python into a finding at the author's line."""

import dis
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType

from opbuild.model.diagnostic import Finding
from opbuild.sim.kernel import KernelError, Unsupported, keeping_unsupported
from opbuild.sim.source import SourceLine
from opbuild.sim.tbe.build_context import Refusal, current_build
from opbuild.workers.user_modules import is_installed


@contextmanager
def blaming_author(fallback: SourceLine) -> Iterator[None]:
    """Raises KernelError for any other exception than Unsupported.

    It is at `fallback` if no frame is the author's.
    """
    try:
        with keeping_unsupported():
            yield
    except Unsupported:
        raise
    except KernelError as error:
        # An earlier finding, such as the wrong chip, is often the cause of this one.
        error.args = error.findings = (*dict.fromkeys([*error.findings, *_earlier()]),)
        raise
    except (Exception, SystemExit) as error:
        raise KernelError(_finding(error, fallback), *_earlier()) from error


def _earlier() -> list[Finding]:
    return current_build.get().findings


def _finding(error: BaseException, fallback: SourceLine) -> Finding:
    if isinstance(error, SyntaxError) and error.filename:
        where = SourceLine(error.filename, error.lineno or 1)
        return where.finding("crash", f"{type(error).__name__}: {error.msg}")
    where = fallback
    for frame, line in traceback.walk_tb(error.__traceback__):
        if _is_authors(frame.f_code.co_filename):
            where = SourceLine(frame.f_code.co_filename, line)
    if isinstance(error, Refusal):
        return where.finding(error.code, str(error))
    code = "refused" if _raised_on_purpose(error.__traceback__) else "crash"
    return where.finding(code, f"{type(error).__name__}: {error}")


def _is_authors(file: str) -> bool:
    return not file.startswith("<") and not is_installed(file)


def _raised_on_purpose(trace: TracebackType | None) -> bool:
    """Whether the exception began at a `raise` or `assert` in the author's code."""
    while trace is not None and trace.tb_next is not None:
        trace = trace.tb_next
    if trace is None:
        return False
    code = trace.tb_frame.f_code
    at_raise = dis.opname[code.co_code[trace.tb_lasti]] == "RAISE_VARARGS"
    return at_raise and _is_authors(code.co_filename)
