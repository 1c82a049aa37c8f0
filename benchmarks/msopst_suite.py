"""Imports the operators of a tree of msopst files, and runs those files through `doit st`.

    python benchmarks/msopst_suite.py TREE SCRATCH [--needs FRAMEWORK] [FOLDER ...]

TREE is the vendor's, with tests/st, tbe/impl, tbe/op_info_cfg and op_proto/inc. Only files that
name an expect function are run, and of those the ones whose scripts need this framework. A file
passes if all its cases run without an error and at least one is compared.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from suite_runs import by_cause, run_doit, tally

from opbuild.importers.kernel_files import loose_name
from opbuild.model.names import snake_case
from opbuild.testing.failure import CaseFailure
from opbuild.testing.msopst.case_file import read_case_file
from opbuild.testing.results import CaseResult

SOC = "ascend910"

# A script that imports both counts for the first.
FRAMEWORKS = ("torch", "tensorflow")
# Some cases have tens of millions of elements.
TIMEOUT_SECONDS = 900

_IMPORT = re.compile(r"^\s*(?:from|import) (\w+)", re.MULTILINE)
_SECTION = re.compile(r"^\[(\w+)\].*?(?=^\[|\Z)", re.MULTILINE | re.DOTALL)
_OP_FILE = re.compile(r"^opFile\.value=(\w+)", re.MULTILINE)


class CaseFile(NamedTuple):
    op_type: str
    names: list[str]


def case_files(tests: Path, framework: str, only: list[str]) -> dict[Path, CaseFile]:
    found = {}
    for file in sorted(tests.glob("*/*.json")):
        try:
            cases = [case.data for case in read_case_file(file.parent, file.name)]
        except CaseFailure:
            continue
        names = {case.get("calc_expect_func_file", "").partition(":")[0] for case in cases} - {""}
        scripts = [file.parent / name for name in names]
        if not scripts or not all(map(Path.is_file, scripts)):
            continue
        imported = {name for s in scripts for name in _IMPORT.findall(s.read_text("latin-1"))}
        needed = next((name for name in FRAMEWORKS if name in imported), "none")
        if needed == framework and (not only or file.parent.name in only):
            found[file] = CaseFile(cases[0]["op"], [case.get("case_name", "") for case in cases])
    return found


def stage_source(tree: Path, source: Path, files: dict[Path, CaseFile]) -> set[str]:
    """Lays out these operators as custom ones, which find `impl.util` in an installed CANN.

    Returns the types that have an entry for the SoC, and a kernel that needs no C++ tiling.
    """
    shutil.rmtree(source, ignore_errors=True)
    library = f"tbe/op_info_cfg/ai_core/{SOC}/aic-{SOC}-ops-info.ini"
    sections = {match[1]: match[0] for match in _SECTION.finditer((tree / library).read_text())}
    listed = {each.op_type for each in files.values()} & sections.keys()
    found = {op_type: _kernel_of(tree, op_type, sections[op_type]) for op_type in listed}
    kernels = {op_type: file for op_type, file in found.items() if file and not _is_tiled(file)}
    op_types = set(kernels)
    for op_type in (name for name in op_types if kernels[name].parent.name != "dynamic"):
        # The other file, for dynamic shapes, is left out.
        sections[op_type] = sections[op_type].replace("dynamicShapeSupport.flag=true", "")
    text = "\n".join(sections[op_type] for op_type in sorted(op_types))
    (source / library).parent.mkdir(parents=True)
    (source / library).write_text(text)
    shutil.copytree(tree / "op_proto/inc", source / "op_proto/inc")

    (source / "tbe/impl/dynamic").mkdir(parents=True)
    for kernel in kernels.values():
        shutil.copy(kernel, source / kernel.relative_to(tree))
    for file in files:
        target = source / "tests" / file.parent.name
        others = shutil.ignore_patterns("*.json")
        shutil.copytree(file.parent, target, ignore=others, dirs_exist_ok=True)
        shutil.copy(file, target)
    return op_types


def _kernel_of(tree: Path, op_type: str, section: str) -> Path | None:
    """The file that CANN compiles for known shapes."""
    module = loose_name([*_OP_FILE.findall(section), op_type][0])
    folders = ["tbe/impl", "tbe/impl/dynamic"]
    if "dynamicCompileStatic.flag=true" in section:
        folders.reverse()
    files = (file for folder in folders for file in (tree / folder).glob("*.py"))
    return next((file for file in files if loose_name(file.stem) == module), None)


def _is_tiled(kernel: Path) -> bool:
    return kernel.parent.name == "dynamic" and b"BuildCCE" in kernel.read_bytes()


def import_operators(source: Path, project: Path) -> None:
    shutil.rmtree(project, ignore_errors=True)
    command = [Path(sys.executable).with_name("opbuild"), "import", source, "--into", project]
    subprocess.run(command, check=True, stdout=sys.stderr)
    for folder in (project / "operators").iterdir():
        (folder / "tests.yaml").write_text("generate: {count: 0}\n")


def results_of(file: CaseFile, results: list[CaseResult]) -> list[CaseResult]:
    own = re.compile(rf"({'|'.join(map(re.escape, file.names))})((_sub|_fuzz)?_case_\d{{3}}.*)?")
    return [r for r in results if r["op"] == file.op_type and own.fullmatch(r["name"])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("folders", nargs="*")
    parser.add_argument("--needs", choices=["none", *FRAMEWORKS], default="none")
    arguments = parser.parse_intermixed_args()
    source, project = arguments.scratch / "source", arguments.scratch / "project"
    files = case_files(arguments.tree / "tests/st", arguments.needs, arguments.folders)
    op_types = stage_source(arguments.tree, source, files)
    import_operators(source, project)
    paths = [os.environ.get("PYTHONPATH", ""), str(arguments.tree.resolve() / "tbe")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    results = run_doit(project, "st", ["st", f"timeout={TIMEOUT_SECONDS}"])

    verdicts: dict[str, list[str]] = defaultdict(list)
    for path, file in files.items():
        statuses = {result["status"] for result in results_of(file, results)}
        passes = "passed" in statuses and statuses <= {"passed", "unchecked"}
        verdict = "do not pass"
        if passes:
            verdict = "pass, with unchecked cases" if "unchecked" in statuses else "pass"
        if file.op_type not in op_types:
            verdict = f"have no kernel for {SOC}, or one that needs the vendor's C++ tiling"
        verdicts[verdict].append(f"{path.parent.name}/{path.name}")
    print(f"# {len(files)} files")
    for verdict, names in verdicts.items():
        print(f"- {len(names)} {verdict}: {', '.join(names)}")
    from_files = [result for file in files.values() for result in results_of(file, results)]
    print(f"- {tally(from_files)}")
    checked = (result for result in from_files if result["status"] != "unchecked")
    print(by_cause("st", [(snake_case(result["op"]), result) for result in checked]))


if __name__ == "__main__":
    main()
