"""Runs the precision cases of a tree of OpUT files through `doit ut`, and counts them by cause.

    python benchmarks/oput_suite.py TESTS IMPL SCRATCH [FOLDER ...]

TESTS has a folder for each operator, IMPL has the kernels, and the project is laid out in SCRATCH.
Each case counts once, on the first chip that it names.
"""

import argparse
import os
import re
import shutil
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from suite_runs import by_cause, run_doit, tally

from opbuild.model.cases import Suite
from opbuild.model.project import Project
from opbuild.spec.project import read_context
from opbuild.testing.bench import Bench
from opbuild.testing.oput.jobs import ListJob, is_named, undeclared_operators
from opbuild.testing.results import CaseResult
from opbuild.testing.runner import Runner
from opbuild.testing.vendor.files import CaseNames

SOCS = ("ascend910", "ascend310", "ascend310p", "Ascend910B2")
OTHER = "hand-written schedule or IR"

_ADDS_PRECISION_CASE = re.compile(r"^[^#\n]*\.add_precision_case\(", re.MULTILINE)
_HAND_WRITTEN = re.compile(r"create_schedule\(|ir_builder\.create\(|tvm\.extern\(|tvm\.build\(")


class Precision(NamedTuple):
    folder: str
    name: str
    soc: str
    style: str


def lay_out(tests: Path, impl: Path, project: Path, only: list[str]) -> list[Path]:
    """Returns the test files. Those without a precision case are left out."""
    shutil.rmtree(project / "operators", ignore_errors=True)
    project.mkdir(parents=True, exist_ok=True)
    (project / "opbuild.yaml").write_text(f"vendor: suite\nversion: 1\nsocs: [{', '.join(SOCS)}]\n")
    (project / "dodo.py").write_text("from opbuild.tasks import *\n")
    (project / "impl").unlink(missing_ok=True)
    (project / "impl").symlink_to(impl.resolve())
    files = []
    for source in sorted(tests.glob("*/test_*_impl.py")):
        is_wanted = not only or source.parent.name in only
        if is_wanted and _ADDS_PRECISION_CASE.search(source.read_text(errors="replace")):
            folder = project / "operators" / source.parent.name
            others = shutil.ignore_patterns("test_*_impl.py", "*.cpp", "*.cc", "*.ini")
            shutil.copytree(source.parent, folder, ignore=others, dirs_exist_ok=True)
            files.append(Path(shutil.copy(source, folder)))
    return files


def precision_cases(project: Path, files: list[Path]) -> tuple[list[Precision], Counter[str]]:
    """With the number of files that do not load, by cause."""
    context, _ = read_context(project)
    jobs = []
    for file in files:
        operators = undeclared_operators(project, context, f"operators/{file.parent.name}")
        bench = Bench(project, Project(context.settings, operators), Suite())
        jobs.append(ListJob(bench, str(file.relative_to(project)), SOCS[0]))
    cases, unloaded = [], Counter[str]()
    names: dict[str, CaseNames] = defaultdict(lambda: CaseNames(()))
    for file, outcome in zip(files, Runner(os.cpu_count() or 1, 60).run(jobs), strict=True):
        if outcome.failure or outcome.value.findings:
            unloaded[outcome.failure or outcome.value.findings[0].message[:110]] += 1
            continue
        for case in outcome.value.cases:
            name = names[file.parent.name].claim(case.name)
            if case.kind == "precision":
                soc = next((s for s in SOCS if is_named(context.chips, case.socs, s)), SOCS[0])
                cases.append(Precision(file.parent.name, name, soc, _style(project, case.module)))
    return cases, unloaded


def _style(project: Path, module: str) -> str:
    """Judged by the kernel file's own text."""
    file = project / f"{module.replace('.', '/')}.py"
    text = file.read_text(errors="replace") if file.is_file() else ""
    if not text:
        return "no kernel in the tree"
    if _HAND_WRITTEN.search(text):
        return OTHER
    if "BuildCCE" in text:
        return "TIK with tiling in C++" if ".dynamic." in module else "TIK"
    return "DSL" if "auto_schedule" in text else OTHER


def run(project: Path, cases: list[Precision]) -> dict[Precision, CaseResult]:
    results = {}
    for soc in dict.fromkeys(case.soc for case in cases):
        wanted = {(case.folder, case.name): case for case in cases if case.soc == soc}
        targets = sorted({f"ut:{folder}" for folder, _ in wanted})
        names = ",".join(sorted({name for _, name in wanted}))
        for result in run_doit(project, "ut", [*targets, f"soc={soc}", f"case={names}"]):
            if case := wanted.get((result["op"], result["name"])):
                results[case] = result
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("tests", "impl", "scratch"):
        parser.add_argument(name, type=Path)
    parser.add_argument("folders", nargs="*")
    arguments = parser.parse_args()
    project = arguments.scratch.resolve()
    files = lay_out(arguments.tests, arguments.impl, project, arguments.folders)
    cases, unloaded = precision_cases(project, files)
    started = time.monotonic()
    results = run(project, cases)

    seconds = time.monotonic() - started
    print(f"# {len(files)} files, {len(cases)} precision cases, {seconds:.0f} s\n")
    for cause, count in unloaded.most_common():
        print(f"- {count} files do not load: {cause}")
    styles = sorted({case.style for case in cases})
    groups = {"DSL and TIK": ["DSL", "TIK"]} | {style: [style] for style in styles}
    for title, members in groups.items():
        print(f"- {title}: {tally([r for case, r in results.items() if case.style in members])}")
    for style in styles:
        print(f"\n## {style}")
        print(by_cause("ut", [(c.folder, r) for c, r in results.items() if c.style == style]))


if __name__ == "__main__":
    main()
