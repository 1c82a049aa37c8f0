"""An OpDef is C++ that runs, so it is compiled against the stand-in headers and asked."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from opbuild.importers.ascendc_host import host_include
from opbuild.importers.cmake_options import OwnBuild
from opbuild.importers.cpp_files import CppFiles
from opbuild.importers.file_names import named
from opbuild.importers.host_sources import Unit, needed_files
from opbuild.importers.search import Search
from opbuild.model.compile_options import CompileOptions
from opbuild.model.diagnostic import Finding
from opbuild.model.operator import SOURCE_SUFFIXES
from opbuild.model.releases import Number
from opbuild.native.cache import CompileCache
from opbuild.native.compile_errors import CompileError
from opbuild.native.compiler import find_compiler
from opbuild.native.host import HostError, HostLibrary, HostOperator, build_host
from opbuild.parallel import core_count
from opbuild.workers.outcome import Limits, Outcome
from opbuild.workers.pool import run_jobs

_LIMITS = Limits(seconds=300, memory_bytes=4 * 2**30)


class OpDefJob(NamedTuple):
    op_type: str
    root: Path
    cache: Path
    # Lists of sources to try in turn.
    attempts: list[tuple[str, ...]]
    options: CompileOptions
    cann: Number


def op_def_job(cpp: CppFiles, unit: Unit, root: Path, search: Search, build: OwnBuild) -> OpDefJob:
    include = host_include(cpp, search, unit, build)
    bundle = cpp.bundle([*needed_files(cpp, unit), *unit.helpers], unit.project, include)
    sources = [f for f in bundle.files if f.endswith(SOURCE_SUFFIXES) and f not in bundle.included]
    defining = [file for file in unit.files_of("opdef") if file.endswith(SOURCE_SUFFIXES)]
    # The definition alone is quicker, and needs none of the libraries that tiling may.
    attempts = [each for each in dict.fromkeys(map(tuple, (defining, sources))) if each]
    options = build.host.with_headers(bundle.headers).then(search.compile.host)
    return OpDefJob(unit.op_type, root, search.compile_cache, attempts, options, search.cann)


def run_op_defs(jobs: Sequence[OpDefJob]) -> Iterator[tuple[int, Outcome]]:
    """The value of an outcome is a `HostOperator`, or the findings that say why there is none."""
    find_compiler()
    return run_jobs(_describe, jobs, workers=core_count(), limits=_LIMITS, preload=[__name__])


def _describe(job: OpDefJob) -> HostOperator | tuple[Finding, ...]:
    cache = CompileCache(job.cache, job.root)
    findings: tuple[Finding, ...] = ()
    for sources in job.attempts:
        try:
            built = build_host(
                cache,
                sources,
                include_dirs=job.options.include,
                flags=cache.flags_for(job.options),
                cann=job.cann,
                headers=job.options.headers,
            )
            library = HostLibrary(cache, built)
        except (CompileError, HostError) as error:
            findings = error.findings
            # Only what is missing at the link can come from the other sources.
            if isinstance(error, CompileError) and "undefined reference" not in error.output:
                break
            continue
        defined = {name: each for name, each in library.operators.items() if each.definition}
        if operator := named(job.op_type, defined):
            return operator
        message = f"OP_ADD({job.op_type}) is not compiled"
        findings = (Finding("not-registered", "error", sources[0], 1, message),)
    return findings
